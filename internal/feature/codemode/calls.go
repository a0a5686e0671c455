package codemode

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/codemode/protocol"
	"github.com/pith/pith/llm"
)

// madeCall is a call of the script's, for the report of a failure.
type madeCall struct {
	name string
	// status is "ok", "failed" or "cancelled".
	status string
}

// startCall finds the tool that a script means, and starts the call. The script gets its reply when that has ended.
func (s *script) startCall(ctx context.Context, request protocol.Message) {
	if ctx.Err() != nil {
		return
	}
	called, err := s.findTool(ctx, request.Name)
	if err != nil {
		s.reply(request.ID, nil, err)
		return
	}
	made := &madeCall{name: called.Name}
	s.mu.Lock()
	s.calls = append(s.calls, made)
	s.mu.Unlock()
	call := feature.NestedCall{Name: called.Name, Arguments: request.Arguments, AsData: true}
	if s.deadline != nil {
		call.Admitting = s.deadline.pause
	}
	results := s.caller.StartCall(ctx, call)
	s.work.Go(func() {
		result := <-results
		made.status = statusOf(ctx, result)
		if result.Dismissed {
			s.cancel(errDismissed)
			return
		}
		value, err := valueOf(result)
		s.reply(request.ID, value, err)
	})
}

func statusOf(ctx context.Context, result feature.NestedResult) string {
	switch {
	case !result.IsError:
		return "ok"
	case ctx.Err() != nil:
		return "cancelled"
	}
	return "failed"
}

// findTool returns the tool that a name stands for, after waiting for the server that may bring it. If there is
// none, the tool has only that name, which the pipeline then serves or refuses as it would for the model.
func (s *script) findTool(ctx context.Context, name string) (feature.ExposedTool, error) {
	found := toolsNamed(s.caller.Tools(), name)
	if len(found) == 0 {
		if err := errors.Join(s.await(ctx, func(n feature.Namespace) bool { return mayHold(n, name) })...); err != nil {
			return feature.ExposedTool{}, err
		}
		found = toolsNamed(s.caller.Tools(), name)
	}
	switch len(found) {
	case 0:
		var unknown feature.ExposedTool
		unknown.Name = name
		return unknown, nil
	case 1:
		return found[0], nil
	}
	return feature.ExposedTool{}, errors.New("tools." + name + " could be any of " + strings.Join(identifiersOf(found), ", "))
}

// await waits for the sources whose namespace is wanted, and returns the errors of those that have not brought their tools.
func (s *script) await(ctx context.Context, isWanted func(feature.Namespace) bool) []error {
	sources := s.agent.ToolSources()
	errs := make([]error, len(sources))
	var waiting sync.WaitGroup
	for i, source := range sources {
		if isWanted(source.Namespace) {
			waiting.Go(func() { errs[i] = source.Await(ctx) })
		}
	}
	waiting.Wait()
	return slices.DeleteFunc(errs, func(err error) bool { return err == nil })
}

// valueOf returns what a call resolves to in a script.
func valueOf(result feature.NestedResult) (json.RawMessage, error) {
	text := result.Content.Text()
	switch {
	case result.Unfinished:
		return nil, errors.New(text)
	case result.Value != nil:
		return result.Value, nil
	case result.Name == "bash" && result.Ran:
		return bashValue(text, result.IsError)
	case result.IsError:
		return nil, errors.New(cmp.Or(text, result.Name+" has failed"))
	case isMCP(result.Name):
		return jsonio.Marshal(map[string]any{"content": result.Content})
	}
	at := slices.IndexFunc(result.Content, func(block llm.Block) bool { return block.Type == llm.BlockImage })
	if result.Name == "read" && at >= 0 {
		image := result.Content[at]
		return jsonio.Marshal(imageValue{Type: "image", Data: image.Data, MimeType: image.MimeType, Note: text})
	}
	return jsonio.Marshal(text)
}

type imageValue struct {
	Type     string `json:"type"`
	Data     string `json:"data"`
	MimeType string `json:"mimeType"`
	Note     string `json:"note"`
}

var exitNote = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^Command exited with code (\d+)$`) })

// bashValue keeps the shape of bash's value when there is only a text, as when a hook has changed the result.
func bashValue(text string, isError bool) (json.RawMessage, error) {
	code := 0
	if isError {
		notes := exitNote().FindAllStringSubmatch(text, -1)
		if notes == nil {
			return nil, errors.New(cmp.Or(text, "bash has failed"))
		}
		code, _ = strconv.Atoi(notes[len(notes)-1][1]) // The pattern takes only digits.
	}
	return jsonio.Marshal(struct {
		Output   string `json:"output"`
		ExitCode int    `json:"exit_code"`
	}{text, code})
}
