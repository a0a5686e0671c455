package piext

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/tool/callctx"
	"github.com/pith/pith/tool"
)

// nestedState is what ctx.executeTool needs.
type nestedState struct {
	lastID atomic.Int64
	// callers holds a *feature.Caller for each of the extensions' tools that is running, by the number that Node knows it by.
	callers sync.Map
	// started holds a startedCall for each call whose result Node has not asked for yet, by its number.
	started sync.Map
	// values holds the structuredContent of the calls that are on their way to tool_result, by their ids.
	values sync.Map
}

type startedCall struct {
	result <-chan feature.NestedResult
	cancel context.CancelFunc
}

// nestedParams holds the parameters of all of [Set.nestedMethods].
type nestedParams struct {
	Caller    int64           `json:"caller"`
	Number    int64           `json:"number"`
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"args"`
}

// nestedMethods returns the methods behind ctx.tools and ctx.executeTool. A call is started by one that
// blocks, so that calls take effect in the order in which the extension makes them.
func (s *Set) nestedMethods() map[string]method {
	return map[string]method{
		"callableTools": newMethod(s.callableTools),
		"startCall":     newMethod(s.startCall),
		"awaitCall":     newMethod(s.awaitCall),
	}
}

func (s *Set) caller(number int64) (*feature.Caller, error) {
	caller, ok := s.nested.callers.Load(number)
	if !ok {
		return nil, errors.New("the call did not run, because the tool that made it has ended")
	}
	return caller.(*feature.Caller), nil
}

func (s *Set) callableTools(_ context.Context, p nestedParams) (list []toolInfo, _ error) {
	caller, err := s.caller(p.Caller)
	if err != nil {
		return nil, nil //nolint:nilerr // A tool that has ended can call none.
	}
	for _, t := range caller.Tools() {
		list = append(list, infoOf(t))
	}
	return list, nil
}

func (s *Set) startCall(_ context.Context, p nestedParams) (any, error) {
	caller, err := s.caller(p.Caller)
	if err != nil {
		return nil, err
	}
	process := s.process.Load()
	progress := func(partial tool.Result) {
		if update, err := jsonio.Marshal(object{"number": p.Number, "partial": partial}); err == nil {
			process.send(message{SetID: s.id, Method: "callProgress", Params: update})
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	result := caller.Start(ctx, p.Name, p.Arguments, progress) //nolint:contextcheck // the call outlasts this method
	s.nested.started.Store(p.Number, startedCall{result: result, cancel: cancel})
	return nil, nil
}

func (s *Set) awaitCall(ctx context.Context, p nestedParams) (object, error) {
	stored, ok := s.nested.started.LoadAndDelete(p.Number)
	if !ok {
		return nil, errors.New("there is no such call")
	}
	call := stored.(startedCall)
	defer call.cancel()
	defer context.AfterFunc(ctx, call.cancel)()
	outcome := <-call.result
	result := object{"content": outcome.Content, "details": object{}}
	if outcome.Details != nil {
		result["details"] = outcome.Details
	}
	if outcome.Value != nil {
		result["structuredContent"] = outcome.Value
	}
	answer := object{"id": outcome.ID, "name": outcome.Name, "result": result, "isError": outcome.IsError}
	if outcome.Ran {
		answer["durationMs"] = outcome.Duration.Milliseconds()
	}
	return answer, nil
}

// setValue passes the structuredContent of a call on to the tool that has made the call, if one has.
func setValue(ctx context.Context, value json.RawMessage) {
	if nested := callctx.NestedFrom(ctx); nested != nil {
		nested.SetValue(value)
	}
}

// keepValue is the AroundTool hook that keeps a nested call's structuredContent for the handlers of tool_result, which may redact it.
func (s *Set) keepValue(ctx context.Context, call tool.Call, run pith.RunTool) (tool.Result, error) {
	nested := callctx.NestedFrom(ctx)
	if nested == nil || !s.Listens("tool_result") {
		return run(ctx, call)
	}
	keeping := *nested
	keeping.SetValue = func(value json.RawMessage) {
		s.nested.values.Store(call.ID, value)
		nested.SetValue(value)
	}
	return run(callctx.WithNested(ctx, &keeping), call)
}

// routeTool gives the model's call to a tool that it lacks the extensions' directCallError, if they have one.
func (s *Set) routeTool(ctx context.Context, call *tool.Call) (*tool.Tool, error) {
	explains := slices.ContainsFunc(s.Registered().Tools, func(d toolDefinition) bool { return d.Explains })
	if !explains || callctx.NestedFrom(ctx) != nil || hasTool(s.session.Load().Loadout().Tools, call.Name) {
		return nil, nil
	}
	var explanation string
	// If this fails, the model gets the usual error.
	_ = s.call(ctx, request{method: "directCallError", params: object{"name": call.Name}, result: &explanation, timeout: s.Timeout})
	if explanation == "" {
		return nil, nil
	}
	return nil, errors.New(explanation)
}
