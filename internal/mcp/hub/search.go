package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/tool"
)

const (
	searchName = "tool_search"

	usualMatches, mostMatches = 3, 20
	// These bound the parts of an answer, and maxFound the whole, which has at least one match.
	maxDescription, maxInstructions, maxSchema, maxFound = 1000, 1000, 12 << 10, 8 << 10
	// maxNames bounds a list of tools that are only named.
	maxNames = 1500
)

// searchTool names the servers as they are configured, and nothing that a connection could change.
func (v *view) searchTool() tool.Tool {
	var servers []string
	for _, s := range v.visible() {
		if s.Description != "" {
			servers = append(servers, s.Name+" ("+clip(strings.Join(strings.Fields(s.Description), " "), 200)+")")
		} else {
			servers = append(servers, s.Name)
		}
	}
	return tool.Tool{
		Name:        searchName,
		Summary:     "Find the tools for " + strings.Join(servers, ", "),
		Description: "Find more tools, for what your other tools cannot do. They come from: " + strings.Join(servers, ", ") + ". Then run one with tool_call.",
		Parameters:  []byte(`{"type":"object","properties":{"query":{"type":"string","description":"Keywords for what you need"},"limit":{"type":"integer"}},"required":["query"]}`),
		Run:         v.search,
		ReadOnly:    true,
		Harmless:    true,
		Subject:     searchSubject,
	}
}

// searchSubject returns the query of a search. A query that is not a string is shown as JSON.
func searchSubject(arguments json.RawMessage) string {
	var object jsonio.Object
	_ = jsonio.Unmarshal(arguments, &object) // Invalid arguments have no query.
	value := object.Get("query")
	var query string
	if jsonio.Unmarshal(value, &query) != nil {
		return string(value)
	}
	return query
}

// candidate is a tool that a search can find. A resource tool has no server.
type candidate struct {
	tool.Tool
	server *Server
}

func (v *view) candidates() (all []candidate) {
	for _, t := range v.reachable() {
		all = append(all, candidate{t.runnable(), t.server})
	}
	if servers, _ := v.resourceServers(""); slices.ContainsFunc(servers, func(s *Server) bool { return s.Offer().Resources }) {
		for _, t := range v.resourceTools() {
			if !v.excludes(t.Name) {
				all = append(all, candidate{Tool: t})
			}
		}
	}
	return all
}

// text is what is searched, with the name counted more than the rest.
func (c candidate) text() string {
	var schema struct {
		Properties jsonio.Object `json:"properties"`
	}
	_ = jsonio.Unmarshal(c.Parameters, &schema) // without them, the rest is searched
	name := strings.TrimPrefix(c.Name, namePrefix)
	parts := []string{name, name, name, clip(c.Description, 2*maxDescription)}
	for _, p := range schema.Properties {
		var about struct {
			Description string   `json:"description"`
			Enum        []string `json:"enum"`
		}
		_ = jsonio.Unmarshal(p.Value, &about) // its name is still searched
		parts = append(parts, p.Key, clip(about.Description+" "+strings.Join(about.Enum, " "), 200))
	}
	if c.server != nil {
		parts = append(parts, c.server.Description)
	}
	return strings.Join(parts, " ")
}

func (v *view) search(ctx context.Context, call tool.Call) (tool.Result, error) {
	var args struct {
		Query string  `json:"query"`
		Limit float64 `json:"limit"`
	}
	_ = jsonio.Unmarshal(call.Arguments, &args) // they have been checked
	absent := awaitAll(ctx, v.visible())
	if err := ctx.Err(); err != nil {
		return tool.Result{}, err
	}
	all := v.candidates()
	matches := best(all, args.Query)
	var answer []string
	if len(matches) == 0 {
		answer = append(answer, noMatch(all))
	} else {
		limit := cmp.Or(int(min(max(args.Limit, 0), mostMatches)), usualMatches)
		answer = v.present(matches, limit, min(maxFound, output.ByteCap(call.MaxBytes)))
	}
	for _, err := range absent {
		answer = append(answer, "Not searched: "+err.Error())
	}
	return tool.Text(strings.Join(answer, "\n\n")), nil
}

// best returns the tool of that very name, or else the matches in order.
func best(all []candidate, query string) (matches []candidate) {
	texts := make([]string, len(all))
	for i, c := range all {
		if c.Name == strings.TrimSpace(query) {
			return all[i : i+1]
		}
		texts[i] = c.text()
	}
	for _, i := range rank(texts, query) {
		matches = append(matches, all[i])
	}
	return matches
}

func (v *view) present(matches []candidate, limit, room int) (parts []string) {
	shown := 0
	for _, c := range matches[:min(limit, len(matches))] {
		entry := fmt.Sprintf("%s\n%s\nSchema: %s", c.Name, clip(c.Description, maxDescription), clip(string(c.Parameters), maxSchema))
		room -= len(entry)
		if room < 0 && shown > 0 {
			break
		}
		parts = append(parts, entry)
		shown = shown + 1
	}
	if rest := matches[shown:]; len(rest) > 0 {
		parts = append(parts, "Search by name for the arguments of: "+namesOf(rest[:min(len(rest), 5)]))
	}
	for _, c := range matches[:shown] {
		if c.server == nil || c.server.Offer().Instructions == "" {
			continue
		}
		if _, told := v.introduced.LoadOrStore(c.server.Name, true); !told {
			parts = append(parts, "About "+c.server.Name+": "+clip(strings.TrimSpace(c.server.Offer().Instructions), maxInstructions))
		}
	}
	return append(parts, fmt.Sprintf(`Nothing has run yet. Next, call tool_call with the name of the tool that fits, as in: {"name": %q, "arguments": %s}`,
		matches[0].Name, matches[0].example()))
}

// example shows the arguments that are required, or else all. Shown none, a small model sends the schema back.
func (c candidate) example() string {
	var schema struct {
		Required   []string      `json:"required"`
		Properties jsonio.Object `json:"properties"`
	}
	_ = jsonio.Unmarshal(c.Parameters, &schema) // most have some
	shown := schema.Required
	if len(shown) == 0 {
		for _, p := range schema.Properties {
			shown = append(shown, p.Key)
		}
	}
	for i, name := range shown {
		shown[i] = fmt.Sprintf("%q: ...", name)
	}
	return "{" + clip(strings.Join(shown, ", "), 200) + "}"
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
	return clip(strings.Join(names, ", "), maxNames)
}
