// Package codemode lets the model write a script that calls other tools, so that only the script's output enters the conversation.
package codemode

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/permission"
	"github.com/pith/pith/internal/tool/arguments"
	"github.com/pith/pith/tool"
)

// ToolName is the name of the tool.
const ToolName = "codemode"

// The values of [mode].
const (
	besideOthers = "on"
	alone        = "only"
)

var (
	mode = config.Setting[string]{Key: "codemode.mode", Default: besideOthers, Choices: []string{besideOthers, alone}}
	// inlineBudget is how many tokens the tool's description may spend on the signatures of tools that only scripts reach.
	inlineBudget = config.Setting[int]{Key: "codemode.inlineBudget", Read: config.ReadCount}
	maxSeconds   = config.Setting[int]{Key: "codemode.maxSeconds", Default: 30, Min: 1, Max: 24 * 60 * 60}
)

// Feature has the tool codemode.
func Feature() feature.Feature {
	return feature.Feature{
		Name:      "codemode",
		Settings:  []config.Descriptor{mode, inlineBudget, maxSeconds},
		Subagents: true,
		Tools:     []feature.Tool{{Tool: newTool(), Needed: isNeeded}},
		Exposed:   exposed,
		Present:   present,
	}
}

type parameters struct {
	tool.Compact
	Code string `json:"code"`
}

func newTool() tool.Tool {
	t := tool.Func(ToolName, description, run)
	t.Summary = "Run JavaScript that calls other tools"
	t.Repair = repair
	t.Subject = func(json.RawMessage) string { return "" } // A script is too long to stand beside the name.
	t.Harmless = true                                      // Each of its calls is judged by itself.
	return t
}

// isNeeded reports whether an MCP server, a rule or an agent has asked for scripts in so many words.
func isNeeded(agent *feature.Agent, name string) bool {
	hasServer := slices.ContainsFunc(agent.Project.MCPServers, config.MCPServer.WantsScripts)
	return hasServer && !agent.Project.NoAutoCodemode || permission.IsListed(agent, name)
}

// exposed keeps a script from starting another.
func exposed(*feature.Agent) []feature.ExposedTool {
	return []feature.ExposedTool{{Tool: tool.Tool{Name: ToolName}, Exposure: feature.ModelOnly}}
}

// repair takes other names for the parameter, and a script that is fenced as in Markdown.
func repair(given json.RawMessage) json.RawMessage {
	return arguments.Rewrite(given, func(args *jsonio.Object) {
		other := arguments.Only(*args, "script", "source", "input", "js", "javascript")
		if other != nil && args.Get("code") == nil {
			other.Key = "code"
		}
		var code string
		if jsonio.Unmarshal(args.Get("code"), &code) != nil {
			return
		}
		const fence = "```"
		first, rest, _ := strings.Cut(strings.TrimSpace(code), "\n")
		if inside, isClosed := strings.CutSuffix(rest, fence); isClosed && strings.HasPrefix(first, fence) {
			args.Set("code", jsonio.MustMarshal(inside))
		}
	})
}
