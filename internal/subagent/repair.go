package subagent

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/tool/arguments"
)

// repair takes Claude Code's names, a single task, and a chain that is given as the list.
// It drops only what cannot change the meaning. Whatever else is left over gets the call refused.
func repair(raw json.RawMessage, defaultAgent string) json.RawMessage {
	return arguments.Rewrite(raw, func(object *jsonio.Object) { repairObject(object, defaultAgent) })
}

func repairObject(object *jsonio.Object, defaultAgent string) {
	rename(object, "run_in_background", "background")
	if string(object.Get("isolation")) == `"worktree"` && string(object.Get("worktree")) != "false" {
		object.Delete("isolation")
		object.Set("worktree", []byte("true"))
	}
	if object.Get("tasks") == nil {
		makeList(object, defaultAgent)
	}
	var tasks []jsonio.Object
	if jsonio.Unmarshal(object.Get("tasks"), &tasks) != nil {
		return
	}
	for i := range tasks {
		renameTask(&tasks[i])
		tasks[i] = slices.DeleteFunc(tasks[i], func(m jsonio.Member) bool {
			return m.Key != "agent" && m.Key != "task" && arguments.Harmless(m)
		})
	}
	object.Set("tasks", jsonio.MustMarshal(tasks))
}

// makeList gives a call its list of tasks, from its chain or else from the one task that it holds.
func makeList(object *jsonio.Object, defaultAgent string) {
	if chain := object.Get("chain"); bytes.HasPrefix(chain, []byte("[")) {
		object.Set("tasks", chain)
		object.Set("chain", []byte("true"))
		return
	}
	renameTask(object)
	only := jsonio.Object{
		{Key: "agent", Value: jsonio.MustMarshal(defaultAgent)},
		{Key: "task", Value: []byte(`""`)},
	}
	for i, member := range only {
		if value := object.Get(member.Key); value != nil {
			only[i].Value = value
			object.Delete(member.Key)
		}
	}
	object.Set("tasks", jsonio.MustMarshal([]jsonio.Object{only}))
}

func renameTask(task *jsonio.Object) {
	rename(task, "subagent_type", "agent")
	rename(task, "prompt", "task")
}

// rename gives an argument its own name, unless that is there with another value.
func rename(object *jsonio.Object, from, to string) {
	value := object.Get(from)
	other := object.Get(to)
	if value != nil && (other == nil || bytes.Equal(other, value)) {
		object.Delete(from)
		object.Set(to, value)
	}
}
