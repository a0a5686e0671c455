package tool

import (
	"context"
	"fmt"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/pith/pith/internal/base/jsonio"
)

// Func returns a tool whose arguments are a struct. Its fields are named by
// their json tags and described by their jsonschema tags, and are required
// unless they are omitempty or omitzero. What run returns goes to the model: a
// string or a [Result] as it is, and anything else as JSON.
//
// Func panics if In is not a struct that JSON can hold.
func Func[In, Out any](name, description string, run func(ctx context.Context, call Call, in In) (Out, error)) Tool {
	schema, err := jsonschema.For[In](nil)
	if err == nil && schema.Type != "object" {
		err = fmt.Errorf("%T is not a struct", *new(In))
	}
	if err != nil {
		panic(fmt.Sprintf("tool.Func(%q): %v", name, err))
	}
	return Tool{
		Name:        name,
		Description: description,
		Parameters:  jsonio.MustMarshal(schema),
		Run: func(ctx context.Context, call Call) (Result, error) {
			var in In
			if err := jsonio.Unmarshal(call.Arguments, &in); err != nil {
				return Result{}, fmt.Errorf("invalid arguments for %s: %w", name, err)
			}
			out, err := run(ctx, call, in)
			if err != nil {
				return Result{}, err
			}
			return asResult(out)
		},
	}
}

func asResult(out any) (Result, error) {
	switch out := out.(type) {
	case Result:
		return out, nil
	case string:
		return Text(out), nil
	}
	encoded, err := jsonio.Marshal(out)
	return Text(string(encoded)), err
}
