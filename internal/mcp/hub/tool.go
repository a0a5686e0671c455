package hub

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/mcp/client"
	"github.com/pith/pith/internal/tool/callctx"
	"github.com/pith/pith/tool"
)

func (t Tool) description() string {
	return strings.TrimSpace(cmp.Or(t.Spec.Description, t.Spec.Title))
}

// schemaOf returns a tool's parameters with sorted keys, so that they are the same on every connection.
func schemaOf(spec *sdk.Tool) []byte {
	var schema jsonio.Object
	_ = jsonio.Unmarshal(sortedKeys(client.InputSchema(spec)), &schema) // A schema that is not an object allows any arguments.
	schema.Delete("$schema")
	schema.Set("type", []byte(`"object"`))
	if schema.Get("properties") == nil {
		schema.Set("properties", []byte("{}"))
	}
	return jsonio.MustMarshal(schema)
}

// outputSchemaOf returns nil for a tool that has none.
func outputSchemaOf(spec *sdk.Tool) []byte {
	if spec.OutputSchema == nil {
		return nil
	}
	return sortedKeys(jsonio.MustMarshal(spec.OutputSchema))
}

func (t Tool) runnable() tool.Tool {
	return tool.Tool{
		Name:        t.Name,
		Description: t.description(),
		Parameters:  t.schema(),
		Run:         t.run,
		ReadOnly:    t.isReadOnly(),
	}
}

func (t Tool) isReadOnly() bool {
	return t.Spec.Annotations != nil && t.Spec.Annotations.ReadOnlyHint
}

func (t Tool) run(ctx context.Context, call tool.Call) (tool.Result, error) {
	answer, err := t.server.Call(ctx, t.Spec.Name, call.Arguments, Reporter(call))
	if err != nil {
		result := Result(ctx, call, []string{t.server.Explain(err).Error()}, nil)
		result.IsError = true
		return result, nil
	}
	if nested := callctx.NestedFrom(ctx); nested != nil {
		nested.SetValue(valueOf(answer))
	}
	r := newResultBuilder(ctx, call, t.server.Name)
	for _, block := range answer.Content {
		r.add(block)
	}
	if structured := Structured(answer, r.texts); structured != "" {
		r.addText(structured)
	}
	result := r.finish()
	result.IsError = answer.IsError
	result.Details = jsonio.MustMarshal(map[string]string{"server": t.server.Name, "tool": t.Spec.Name})
	return result, nil
}

// Reporter returns a function that shows a server's progress as the progress of call.
// It returns nil if nobody watches the call.
func Reporter(call tool.Call) func(client.Progress) {
	if call.Progress == nil {
		return nil
	}
	return func(p client.Progress) {
		text := fmt.Sprintf("%.4g", p.Progress)
		if p.Total > 0 {
			text = fmt.Sprintf("%.0f%%", 100*p.Progress/p.Total)
		}
		call.Progress(tool.Text(strings.TrimSpace(text + " " + p.Message)))
	}
}
