package hub

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/tool/arguments"
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/tool"
)

const (
	searchName = "tool_search"

	defaultMatches = 3
	maxMatches     = 20

	// These limit the parts of a search's answer, in bytes.
	maxDescription  = 1000
	maxInstructions = 1000
	maxSchema       = 12 << 10
	// maxFound limits all matches together. The first match is shown even if it is larger.
	maxFound = 8 << 10
	// maxNames limits a list of tool names.
	maxNames = 1500
)

// searchTool returns tool_search. Its description uses only the configuration, so that
// a server that connects later does not change the tool list.
func (v *view) searchTool() tool.Tool {
	var servers []string
	for _, s := range v.visible() {
		if s.Description != "" {
			oneLine := strings.Join(strings.Fields(s.Description), " ")
			servers = append(servers, s.Name+" ("+output.Clip(oneLine, 200)+")")
		} else {
			servers = append(servers, s.Name)
		}
	}
	names := strings.Join(servers, ", ")
	description := "Find more tools, for what your other tools cannot do. They come from: " + names + ". Then run one with tool_call."
	t := tool.Func(searchName, description, v.search)
	t.Summary = "Find the tools for " + names
	t.ReadOnly = true
	t.Harmless = true
	t.Subject = arguments.Subject("query")
	return t
}

type searchArguments struct {
	tool.Compact `jsonschema:"keywords=properties,required"`
	Query        string          `json:"query" jsonschema:"Keywords for what you need"`
	Limit        arguments.Count `json:"limit,omitzero"`
}

// candidate is a tool that a search can find. A resource tool has no server.
type candidate struct {
	tool.Tool
	server *Server
}

func (v *view) candidates() (all []candidate) {
	for _, t := range v.callableTools() {
		all = append(all, candidate{t.runnable(), t.server})
	}
	for _, t := range v.usableResourceTools() {
		all = append(all, candidate{Tool: t})
	}
	return all
}

// usableResourceTools returns none if no server has resources.
func (v *view) usableResourceTools() []tool.Tool {
	servers, _ := v.resourceServers("") // Only a name can cause an error.
	if !slices.ContainsFunc(servers, func(s *Server) bool { return s.Offer().Resources }) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(v.resourceTools), func(t tool.Tool) bool { return v.excludes(t.Name) })
}

func (c candidate) searchText() string {
	if c.server == nil {
		return SearchText(c.Tool)
	}
	return SearchText(c.Tool) + " " + c.server.Description
}

// SearchText returns the text that a query is ranked against. The name is repeated to give it more weight.
func SearchText(c tool.Tool) string {
	var schema struct {
		Properties jsonio.Object `json:"properties"`
	}
	_ = jsonio.Unmarshal(c.Parameters, &schema) // Without properties, the name and description are still searched.
	name := strings.TrimPrefix(c.Name, namePrefix)
	parts := []string{name, name, name, output.Clip(c.Description, 2*maxDescription)}
	for _, p := range schema.Properties {
		var about struct {
			Description string   `json:"description"`
			Enum        []string `json:"enum"`
		}
		_ = jsonio.Unmarshal(p.Value, &about) // The parameter's name is still searched.
		parts = append(parts, p.Key, output.Clip(about.Description+" "+strings.Join(about.Enum, " "), 200))
	}
	return strings.Join(parts, " ")
}

func (v *view) search(ctx context.Context, call tool.Call, args searchArguments) (tool.Result, error) {
	unsearched := awaitAll(ctx, v.visible())
	if err := ctx.Err(); err != nil {
		return tool.Result{}, err
	}
	all := v.candidates()
	matches := findMatches(all, args.Query)
	var answer []string
	if len(matches) == 0 {
		answer = append(answer, noMatch(all))
	} else {
		limit := min(args.Limit.Or(defaultMatches), maxMatches)
		answer = v.describeMatches(matches, limit, min(maxFound, output.ByteCap(call.MaxBytes)))
	}
	for _, err := range unsearched {
		answer = append(answer, "Not searched: "+err.Error())
	}
	return tool.Text(strings.Join(answer, "\n\n")), nil
}

// findMatches returns the tool whose name is the query, or else all matches, best first.
func findMatches(all []candidate, query string) (matches []candidate) {
	texts := make([]string, len(all))
	for i, c := range all {
		if c.Name == strings.TrimSpace(query) {
			return all[i : i+1]
		}
		texts[i] = c.searchText()
	}
	for _, i := range Rank(texts, query) {
		matches = append(matches, all[i])
	}
	return matches
}

// describeMatches returns the paragraphs of a search's answer. It describes up to limit
// matches in room bytes, and only names the next few.
func (v *view) describeMatches(matches []candidate, limit, room int) (parts []string) {
	shown := 0
	for _, c := range matches[:min(limit, len(matches))] {
		entry := fmt.Sprintf("%s\n%s\nSchema: %s", c.Name, output.Clip(c.Description, maxDescription), output.Clip(string(c.Parameters), maxSchema))
		room -= len(entry)
		if room < 0 && shown > 0 {
			break
		}
		parts = append(parts, entry)
		shown++
	}
	if rest := matches[shown:]; len(rest) > 0 {
		parts = append(parts, "Search by name for the arguments of: "+namesOf(rest[:min(len(rest), 5)]))
	}
	for _, c := range matches[:shown] {
		if c.server == nil || c.server.Offer().Instructions == "" {
			continue
		}
		if _, told := v.introduced.LoadOrStore(c.server.Name, true); !told {
			parts = append(parts, "About "+c.server.Name+": "+output.Clip(strings.TrimSpace(c.server.Offer().Instructions), maxInstructions))
		}
	}
	const nextStep = `Nothing has run yet. Next, call tool_call with the name of the tool that fits, as in: {"name": %q, "arguments": %s}`
	return append(parts, fmt.Sprintf(nextStep, matches[0].Name, matches[0].example()))
}

// example lists the required arguments, or all if none is required. Without an example,
// a small model sends the schema back as the arguments.
func (c candidate) example() string {
	schema := jsonio.ReadObjectSchema(c.Parameters)
	shown := schema.Required
	if len(shown) == 0 {
		for _, p := range schema.Properties {
			shown = append(shown, p.Key)
		}
	}
	for i, name := range shown {
		shown[i] = fmt.Sprintf("%q: ...", name)
	}
	return "{" + output.Clip(strings.Join(shown, ", "), 200) + "}"
}

func noMatch(all []candidate) string {
	if len(all) == 0 {
		return "There are no tools to find."
	}
	return fmt.Sprintf("Nothing matches. Search with other words, or for one of these %d names: %s", len(all), namesOf(all))
}

func namesOf(tools []candidate) string {
	names := make([]string, len(tools))
	for i, c := range tools {
		names[i] = c.Name
	}
	return output.Clip(strings.Join(names, ", "), maxNames)
}
