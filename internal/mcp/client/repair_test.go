package client

import (
	"encoding/json"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pith/pith/internal/base/bounded"
)

func FuzzAnyEntryLeavesItsAnswerReadable(f *testing.F) {
	for _, entry := range []string{
		`null`, `5`, `[[]]`, `{}`, `{"type":"resource","resource":null}`, `{"type":"text","text":null}`, `{"type":"image","data":[1]}`,
		`{"name":"a","uri":"b","_meta":[],"icons":7,"inputSchema":{"maximum":1e999}}`, `{"name":"a","arguments":{"name":1}}`, `{"role":1,"content":null}`,
	} {
		f.Add(entry)
	}
	f.Fuzz(func(t *testing.T, entry string) {
		if !json.Valid([]byte(entry)) {
			return
		}
		for field, result := range map[string]any{
			"content": new(sdk.CallToolResult), "tools": new(sdk.ListToolsResult), "prompts": new(sdk.ListPromptsResult),
			"resources": new(sdk.ListResourcesResult), "contents": new(sdk.ReadResourceResult), "messages": new(sdk.GetPromptResult),
		} {
			response := &jsonrpc.Response{Result: []byte(`{"` + field + `":[` + entry + `]}`)}
			repairer{&bounded.Tail{Max: logSize}}.repair(response)
			if err := json.Unmarshal(response.Result, result); err != nil {
				t.Errorf("%s: %v", response.Result, err)
			}
		}
	})
}
