package hub

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/spelling"
	"github.com/pith/pith/internal/tool/arguments"
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// CallName is the tool through which deferred ones are called.
const CallName = "tool_call"

// callTool returns tool_call. It has no Run function, because route unwraps every call to it.
func callTool() tool.Tool {
	return tool.Tool{
		Name:        CallName,
		Description: "Run a tool that tool_search has found.",
		Parameters: []byte(`{"type":"object","properties":{"name":{"type":"string"},` +
			`"arguments":{"type":"object","additionalProperties":true}},"required":["name","arguments"]}`),
	}
}

var errNameless = errors.New("the call names no tool")

// asQuery turns a call that names no tool, or an invented one, into the arguments of a search.
// Small models begin with such a call, whatever they are told.
func asQuery(name string, arguments json.RawMessage) json.RawMessage {
	var object jsonio.Object
	// Unreadable arguments give an empty search, which lists the tools.
	_ = jsonio.Unmarshal(arguments, &object)
	words := strings.Fields(name)
	for _, member := range object {
		if member.Key != "query" && member.Key != "arguments" {
			words = append(words, member.Key)
		}
		words = append(words, strings.Trim(string(member.Value), `"`))
	}
	return jsonio.MustMarshal(map[string]string{"query": output.Clip(strings.Join(words, " "), 200)})
}

// Unwrap returns the call inside the arguments of a [CallName]. Models also give
// the inner arguments as a string of JSON, or beside the name.
func Unwrap(wrapped json.RawMessage) (name string, inner json.RawMessage, err error) {
	var object jsonio.Object
	if jsonio.Unmarshal(wrapped, &object) != nil {
		return "", nil, errNameless
	}
	if jsonio.Unmarshal(object.Get("name"), &name) != nil || name == "" {
		return "", nil, errNameless
	}
	inner = object.Get("arguments")
	if inner == nil {
		object.Delete("name")
		inner, err = jsonio.Marshal(object)
		return name, inner, err
	}
	var text string
	if jsonio.Unmarshal(inner, &text) == nil {
		if strings.TrimSpace(text) == "" {
			text = "{}"
		}
		inner = []byte(text)
	}
	inner, err = mergeStrayArguments(name, inner, object)
	if err != nil {
		return "", nil, err
	}
	return name, inner, nil
}

// mergeStrayArguments adds to a call's inner arguments those that the model has put beside them.
func mergeStrayArguments(name string, inner json.RawMessage, wrapper jsonio.Object) (json.RawMessage, error) {
	var merged jsonio.Object
	if jsonio.Unmarshal(inner, &merged) != nil {
		return nil, fmt.Errorf("the arguments for %s must be a JSON object", name)
	}
	for _, stray := range wrapper {
		if stray.Key == "name" || stray.Key == "arguments" || arguments.Harmless(stray) {
			continue
		}
		given := merged.Get(stray.Key)
		if given != nil && !bytes.Equal(sortedKeys(given), sortedKeys(stray.Value)) {
			return nil, fmt.Errorf(`%q has one value inside "arguments" and another beside it; give it once, inside`, stray.Key)
		}
		merged.Set(stray.Key, stray.Value)
		inner = jsonio.MustMarshal(merged)
	}
	return inner, nil
}

// route implements [pith.Hooks.RouteTool].
func (v *view) route(ctx context.Context, call *tool.Call) (*tool.Tool, error) {
	wrapped := call.Name == CallName && v.declared[CallName]
	for call.Name == CallName && wrapped {
		name, inner, err := Unwrap(call.Arguments)
		if errors.Is(err, errNameless) {
			call.Name = searchName
			call.Arguments = asQuery("", call.Arguments)
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		call.Name = name
		call.Arguments = inner
	}
	found, err := v.find(ctx, call.Name, wrapped)
	if found == nil {
		if wrapped && err == nil && !v.isOffered(call.Name) {
			call.Arguments = asQuery(call.Name, call.Arguments)
			call.Name = searchName
		}
		return nil, err
	}
	call.Name = found.Name
	if _, err := arguments.Conform(found.Parameters, call.Arguments); err != nil && !v.declared[found.Name] {
		return nil, fmt.Errorf("invalid arguments for %s: %w\nIts arguments: %s", found.Name, err, output.Clip(string(found.Parameters), maxSchema))
	}
	return found, nil
}

// hasTool implements [pith.Hooks.HasTool]. It vouches for any name that a server which is
// not connected could have, so that one server's failure does not stop the other tools.
func (v *view) hasTool(_ context.Context, name string) bool {
	if indexOf(v.resourceTools, name) >= 0 {
		return true
	}
	return slices.ContainsFunc(v.visible(), func(s *Server) bool {
		isListed := slices.ContainsFunc(s.Tools(), func(t Tool) bool { return t.Name == name })
		return isListed || s.mayOwn(name) && !s.isConnected()
	})
}

// find returns the hub's tool of this name. For a name that is not the hub's, it returns
// neither a tool nor an error. With prefixOptional, the server's own name for a tool also works.
func (v *view) find(ctx context.Context, name string, prefixOptional bool) (*tool.Tool, error) {
	if at := indexOf(v.resourceTools, name); at >= 0 && v.canCall(name, Deferred) {
		return new(v.resourceTools[at]), nil
	}
	if strings.HasPrefix(name, namePrefix) {
		return v.findPrefixed(ctx, identifier(name))
	}
	if prefixOptional {
		awaitAll(ctx, v.visible()) // Any server may have the tool.
		if matches := v.toolsWithServerName(name); len(matches) == 1 {
			return new(matches[0].runnable()), nil
		}
	}
	return nil, nil
}

// findPrefixed waits for the servers that may have the tool, until one of them does.
func (v *view) findPrefixed(ctx context.Context, name string) (*tool.Tool, error) {
	owners := slices.DeleteFunc(v.visible(), func(s *Server) bool { return !s.mayOwn(name) })
	t, known := findTool(owners, name)
	for _, s := range owners {
		if known {
			break
		}
		if err := s.Await(ctx); err != nil {
			return nil, s.Explain(err)
		}
		t, known = findTool(owners, name)
	}
	if !known || !v.canCall(t.Name, t.Exposure) {
		return nil, v.errNoTool(name)
	}
	return new(t.runnable()), nil
}

// isOffered reports whether the session's tool list has a tool of this name.
func (v *view) isOffered(name string) bool {
	return slices.ContainsFunc(v.offered(), func(t llm.ToolSpec) bool { return t.Name == name })
}

// callableTools returns the tools that the model may call, of those that the servers have listed so far.
func (v *view) callableTools() (tools []Tool) {
	for _, s := range v.Servers() {
		for _, t := range s.Tools() {
			if v.canCall(t.Name, t.Exposure) {
				tools = append(tools, t)
			}
		}
	}
	return tools
}

func (v *view) toolsWithServerName(name string) []Tool {
	return slices.DeleteFunc(v.callableTools(), func(t Tool) bool { return identifier(t.Spec.Name) != identifier(name) })
}

func (v *view) errNoTool(name string) error {
	if v.declared[name] {
		return fmt.Errorf("its server no longer has the tool %s", name)
	}
	var names []string
	for _, t := range v.callableTools() {
		names = append(names, t.Name)
	}
	if guess := spelling.Nearest(name, names); guess != "" {
		return fmt.Errorf("there is no tool named %q; did you mean %s?", name, guess)
	}
	if v.declared[searchName] {
		return fmt.Errorf("there is no tool named %q; find one with %s", name, searchName)
	}
	if v.Scripts {
		return fmt.Errorf("there is no tool named %q; find one in a script, with api()", name)
	}
	return fmt.Errorf("there is no tool named %q", name)
}
