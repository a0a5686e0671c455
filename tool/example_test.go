package tool_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"strings"

	"github.com/pith/pith/tool"
)

// The schema that the model sees is derived from the struct of the arguments.
func ExampleFunc() {
	type arguments struct {
		Word  string `json:"word" jsonschema:"The word to repeat"`
		Times int    `json:"times,omitzero" jsonschema:"minimum=1 maximum=10"`
	}
	repeat := tool.Func("repeat", "Repeat a word.", func(_ context.Context, _ tool.Call, args arguments) (string, error) {
		return strings.Repeat(args.Word, max(args.Times, 1)), nil
	})
	fmt.Println(string(repeat.Parameters))

	// A session makes this call when the model asks for the tool.
	result, err := repeat.Run(context.Background(), tool.Call{Arguments: json.RawMessage(`{"word":"ha","times":3}`)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Content.Text())
	// Output:
	// {"type":"object","properties":{"word":{"type":"string","description":"The word to repeat"},"times":{"type":"integer","minimum":1,"maximum":10}},"required":["word"],"additionalProperties":false}
	// hahaha
}

// A result that is neither a string nor a [tool.Result] goes to the model as JSON.
func ExampleFunc_structuredResult() {
	type arguments struct {
		Text string `json:"text"`
	}
	type counts struct {
		Words int `json:"words"`
		Bytes int `json:"bytes"`
	}
	count := tool.Func("count", "Count the words of a text.", func(_ context.Context, _ tool.Call, args arguments) (counts, error) {
		return counts{Words: len(strings.Fields(args.Text)), Bytes: len(args.Text)}, nil
	})

	result, err := count.Run(context.Background(), tool.Call{Arguments: json.RawMessage(`{"text":"one two"}`)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Content.Text())
	// Output: {"words":2,"bytes":7}
}
