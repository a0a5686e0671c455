// Package carry keeps what a compaction must not leave to the model's summary: the user's
// running request, the skills in use, and the names of the changed files.
package carry

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/tool/callctx"
	"github.com/pith/pith/internal/tool/foreign"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// maxFiles bounds the changed files that are remembered. The latest stay.
const maxFiles = 200

// These tools only repair arguments here. Each is built once, since that derives its schema.
var (
	editTool  = sync.OnceValue(tool.Edit)
	writeTool = sync.OnceValue(tool.Write)
	readTool  = sync.OnceValue(func() tool.Tool { return tool.Read(tool.ReadOptions{}) })
)

// Record gathers that from the messages which summaries replace.
type Record struct {
	// Dir is the working directory.
	Dir string
	// SkillPaths are files that count as skills, besides all that are named SKILL.md.
	SkillPaths []string

	// These three are in the order of the conversation.
	prompts []prompt
	skills  []skill
	files   []string
	// reply is the latest one, unless a message of the user's has followed it.
	reply *llm.Message
	// calls are those of the latest reply that have no result yet.
	calls []llm.Block
}

// prompt is a message of the user's.
type prompt struct {
	text string
	// opens says that it starts a request, and does not steer or resume the one before it.
	opens bool
}

// skill is the text of a skill, as the model got it. Source is its path, or else its name.
type skill struct {
	source, text string
	// offset tells apart the parts of a file that was read in several.
	offset string
}

// Add takes in the next message, as it is stored.
func (r *Record) Add(m *llm.Message) {
	switch m.Role {
	case llm.RoleUser:
		r.addPrompt(m)
	case llm.RoleAssistant:
		r.reply = m
		r.calls = m.Content.ToolCalls()
	case llm.RoleToolResult:
		at := slices.IndexFunc(r.calls, func(call llm.Block) bool { return call.ID == m.ToolCallID })
		if at < 0 {
			return
		}
		if !m.IsError {
			r.addResult(r.calls[at], m)
		}
		r.addNestedChanges(m)
		r.calls = slices.Delete(r.calls, at, at+1)
	}
}

func (r *Record) addPrompt(m *llm.Message) {
	text := m.Content.Text()
	if name, used, rest, ok := cutSkill(text); ok {
		r.addSkill(skill{source: r.shortPath(used.source), text: used.text})
		text = "/skill:" + name + strings.Replace(rest, "\n\n", " ", 1)
	}
	if slices.ContainsFunc(m.Content, func(b llm.Block) bool { return b.Type == llm.BlockImage }) {
		text += "\n[an image]"
	}
	r.prompts = append(r.prompts, prompt{text: text, opens: hadFinished(r.reply, m) && !onlyResponds(text, r.reply)})
	r.reply = nil
}

// hadFinished reports whether the model had finished its work with a reply when the user wrote a message.
func hadFinished(reply, message *llm.Message) bool {
	if reply == nil || reply.Failed() || reply.StopReason == llm.StopLength || len(reply.Content.ToolCalls()) > 0 {
		return false
	}
	return message.Timestamp >= reply.Timestamp+reply.DurationMs
}

// onlyResponds reports whether a message is too slight to be a request of its own, such as "Go on" or a short answer to a question.
func onlyResponds(text string, reply *llm.Message) bool {
	const maxAnswer, maxAssent = 60, 30
	if strings.HasSuffix(strings.TrimSpace(reply.Content.Text()), "?") && len(text) <= maxAnswer {
		return true
	}
	if len(text) > maxAssent {
		return false
	}
	assents := strings.Fields("y yes yeah yep ok okay sure go continue proceed keep retry")
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
	phrase := strings.TrimPrefix(strings.Join(words, " "), "please ")
	first, _, _ := strings.Cut(phrase, " ")
	return slices.Contains(assents, first) || slices.Contains([]string{"do it", "try again", "carry on"}, phrase)
}

// cutSkill takes apart the message that the command /skill:name sends.
func cutSkill(text string) (name string, used skill, rest string, ok bool) {
	text, isSkill := strings.CutPrefix(text, `<skill name="`)
	if !isSkill {
		return "", skill{}, "", false
	}
	name, text, _ = strings.Cut(text, `" location="`)
	used.source, text, _ = strings.Cut(text, "\">\n")
	used.text, rest, ok = strings.Cut(text, "\n</skill>")
	return name, used, rest, ok
}

func (r *Record) addResult(call llm.Block, result *llm.Message) {
	// The history has the name that the model wrote, which may be another agent's for the same tool.
	call.Name, call.Arguments = foreign.Translate(call.Name, call.Arguments)
	switch strings.ToLower(call.Name) {
	case "edit":
		r.addFile(r.pathOf(call, editTool()))
	case "write":
		r.addFile(r.pathOf(call, writeTool()))
	case "read":
		if file := r.pathOf(call, readTool()); r.isSkill(file) {
			r.addSkill(skill{source: file, text: firstText(result), offset: laterOffset(call)})
		}
	case "skill", "slashcommand":
		r.addSkill(skill{source: stringIn(call.Arguments, "name", "skill"), text: firstText(result)})
	}
}

// addNestedChanges adds the files that a tool has changed through other tools. They stay changed if it then fails.
func (r *Record) addNestedChanges(result *llm.Message) {
	for _, call := range callctx.RecordOf(result).Calls {
		if call.Status == callctx.StatusOK && call.Arguments != nil && (call.Name == "edit" || call.Name == "write") {
			r.addResult(llm.Block{Name: call.Name, Arguments: call.Arguments}, result)
		}
	}
}

func (r *Record) addFile(file string) {
	if file == "" {
		return
	}
	r.files = append(slices.DeleteFunc(r.files, func(other string) bool { return other == file }), file)
	r.files = r.files[max(len(r.files)-maxFiles, 0):]
	// A skill that the model has changed is its work, and the text that it read is out of date.
	r.skills = slices.DeleteFunc(r.skills, func(s skill) bool { return s.source == file })
}

func (r *Record) addSkill(s skill) {
	r.skills = append(slices.DeleteFunc(r.skills, s.isSame), s)
}

func (s skill) isSame(other skill) bool { return s.source == other.source && s.offset == other.offset }

func (r *Record) isSkill(file string) bool {
	return path.Base(file) == "SKILL.md" || slices.ContainsFunc(r.SkillPaths, func(known string) bool { return r.shortPath(known) == file })
}

// pathOf returns the file that a call names, or "". The history has the arguments as the model wrote them, so the tool repairs them again.
func (r *Record) pathOf(call llm.Block, called tool.Tool) string {
	file := stringIn(called.Repair(call.Arguments), "path")
	if file == "" {
		return ""
	}
	return r.shortPath(file)
}

// shortPath gives each file one spelling, which starts at the working directory if the file is in it.
func (r *Record) shortPath(file string) string {
	return strings.TrimPrefix(path.Clean(filepath.ToSlash(file)), filepath.ToSlash(r.Dir)+"/")
}

// stringIn returns the first of these keys' values that is a string, or "".
func stringIn(arguments []byte, keys ...string) string {
	var object jsonio.Object
	if jsonio.Unmarshal(arguments, &object) != nil {
		return ""
	}
	found := ""
	for _, key := range keys {
		var value string
		_ = jsonio.Unmarshal(object.Get(key), &value) // Anything but a string leaves it empty.
		found = cmp.Or(found, value)
	}
	return found
}

// laterOffset returns the line at which a read starts, or "" if that is the first.
func laterOffset(call llm.Block) string {
	var object jsonio.Object
	_ = jsonio.Unmarshal(call.Arguments, &object) // The call has a path, so its arguments are an object.
	offset := strings.Trim(string(object.Get("offset")), `"`)
	if slices.Contains([]string{"0", "1", "null"}, offset) {
		return ""
	}
	return offset
}

// firstText returns what a tool itself has returned, without the notes after it.
func firstText(result *llm.Message) string {
	if len(result.Content) == 0 {
		return ""
	}
	return result.Content[0].Text
}
