package tool

import (
	"context"
	"fmt"
	"reflect"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/tool/internal/schema"
)

// Compact, embedded in the arguments of a [Func], asks for a schema with fewer tokens, as the
// built-in tools have. In that struct and those inside it, a slice cannot be null, and an object
// does not say "additionalProperties": false. Unknown arguments are still refused at the top level.
//
// A tag on the embedded field orders the keywords of that one object, and can bring back the third:
//
//	tool.Compact `jsonschema:"keywords=properties,required,additionalProperties"`
type Compact struct{}

// Func returns a tool whose arguments are a struct. Its fields are named by
// their json tags, and are required unless they are omitempty or omitzero. The
// fields of an embedded struct count as its own. What run returns goes to the
// model: a string or a [Result] as it is, and anything else as JSON.
//
// A field's jsonschema tag is its description. The tag can start with any of the words
// enum=, minimum=, maximum=, minLength=, maxLength=, minItems= and maxItems=:
//
//	Size  string `json:"size" jsonschema:"enum=small,large"`
//	Count int    `json:"count" jsonschema:"minimum=1 maximum=10 How many to order"`
//
// Func panics if In is not a struct that JSON can hold, or if a tag is invalid.
func Func[In, Out any](name, description string, run func(ctx context.Context, call Call, in In) (Out, error)) Tool {
	parameters, err := schema.For(reflect.TypeFor[In](), reflect.TypeFor[Compact]())
	if err != nil {
		panic(fmt.Sprintf("tool.Func(%q): %v", name, err))
	}
	return Tool{
		Name:        name,
		Description: description,
		Parameters:  parameters,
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
