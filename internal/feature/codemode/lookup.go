package codemode

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/codemode/protocol"
	"github.com/pith/pith/internal/mcp/hub"
)

const (
	// maxListing is the size of the longest list of signatures. A larger namespace is listed by its tools' names.
	maxListing = 6000
	// maxShownInstructions is the size of the longest instructions that come with a namespace's tools.
	maxShownInstructions = 1000
	// A search gives this many matches unless it is asked for another number. Only the first few have their signatures.
	defaultAPIMatches    = 6
	defaultSearchMatches = 8
	signedMatches        = 2
	// maxNamesakes is how many tools are shown for a name that lacks its namespace.
	maxNamesakes = 5
)

// query is an argument of api, or the options of searchTools.
type query struct {
	Query     string `json:"query"`
	Namespace string `json:"namespace"`
	Limit     int    `json:"limit"`
}

// catalogue is the tools that a lookup can find.
type catalogue struct {
	tools      []feature.ExposedTool
	namespaces []feature.Namespace
	// absent says why some namespaces have no tools.
	absent []error
}

// lookUp serves the functions with which a script finds tools. It returns no value for undefined.
func (s *script) lookUp(ctx context.Context, function string, arguments json.RawMessage) (json.RawMessage, error) {
	var args []json.RawMessage
	if err := jsonio.Unmarshal(arguments, &args); err != nil {
		return nil, err
	}
	if function == "api" {
		return s.api(ctx, args)
	}
	var name string
	if len(args) == 0 || jsonio.Unmarshal(args[0], &name) != nil {
		return nil, fmt.Errorf("%s() takes a string", function)
	}
	switch function {
	case "searchTools":
		q := query{Query: name}
		if len(args) > 1 && jsonio.Unmarshal(args[1], &q) != nil {
			return nil, errors.New("the options of searchTools() are {limit, namespace}")
		}
		return jsonio.Marshal(entriesOf(s.catalogueFor(ctx, q.Namespace).search(q, defaultSearchMatches)))
	case "describeTool":
		found := s.catalogueFor(ctx, name).named(name)
		if len(found) != 1 {
			return nil, nil
		}
		return jsonio.Marshal(signature(found[0], wholeDescription))
	}
	return s.catalogueFor(ctx, name).describeNamespace(name)
}

// catalogueFor waits for the namespaces that a name points to, or for all if it points to none, since any may have a match.
func (s *script) catalogueFor(ctx context.Context, name string) catalogue {
	isWanted := func(namespace feature.Namespace) bool { return mayHold(namespace, name) }
	tools := s.caller.Tools()
	var c catalogue
	switch {
	case len(toolsNamed(tools, name)) > 0:
	case slices.ContainsFunc(namespacesOf(s.agent, tools), isWanted):
		c.absent = s.await(ctx, isWanted)
	default:
		c.absent = s.await(ctx, func(feature.Namespace) bool { return true })
	}
	c.tools = s.caller.Tools()
	c.namespaces = namespacesOf(s.agent, c.tools)
	return c
}

func (s *script) api(ctx context.Context, args []json.RawMessage) (json.RawMessage, error) {
	if len(args) == 0 {
		args = append(args, json.RawMessage("{}"))
	}
	var answers []string
	for _, arg := range args {
		var name string
		var q query
		var c catalogue
		switch {
		case jsonio.Unmarshal(arg, &name) == nil:
			c = s.catalogueFor(ctx, name)
			answers = append(answers, c.explainName(name))
		case jsonio.Unmarshal(arg, &q) == nil:
			c = s.catalogueFor(ctx, q.Namespace)
			answers = append(answers, c.explainQuery(q))
		default:
			return nil, errors.New("api() takes names, keywords, or objects of the form {query, namespace, limit}")
		}
		for _, err := range c.absent {
			if note := "// Not available: " + err.Error(); !slices.Contains(answers, note) {
				answers = append(answers, note)
			}
		}
	}
	return jsonio.Marshal(strings.Join(answers, "\n\n"))
}

func (c catalogue) namespace(name string) (feature.Namespace, bool) {
	at := slices.IndexFunc(c.namespaces, func(namespace feature.Namespace) bool { return isNamed(namespace, name) })
	if at < 0 {
		return feature.Namespace{}, false
	}
	return c.namespaces[at], true
}

// within returns the tools of the namespace with this name, or all tools for "".
func (c catalogue) within(name string) []feature.ExposedTool {
	return filter(c.tools, func(t feature.ExposedTool) bool { return name == "" || isNamed(t.Namespace, name) })
}

// named is [toolsNamed], but also takes a name without its namespace.
func (c catalogue) named(name string) []feature.ExposedTool {
	if found := toolsNamed(c.tools, name); len(found) > 0 {
		return found
	}
	return filter(c.tools, func(t feature.ExposedTool) bool { return fold(shortName(t)) == fold(name) })
}

// search returns the best matches first.
func (c catalogue) search(q query, defaultLimit int) (matches []feature.ExposedTool) {
	tools := c.within(q.Namespace)
	texts := make([]string, len(tools))
	for i, t := range tools {
		texts[i] = hub.SearchText(t.Tool) + " " + t.Namespace.Description
	}
	for _, i := range hub.Rank(texts, q.Query) {
		matches = append(matches, tools[i])
	}
	return matches[:min(len(matches), cmp.Or(max(q.Limit, 0), defaultLimit))]
}

func entriesOf(tools []feature.ExposedTool) []protocol.Tool {
	entries := []protocol.Tool{}
	for _, t := range tools {
		entries = append(entries, protocol.Tool{Name: identifier(t.Name), Description: t.Description})
	}
	return entries
}

func (c catalogue) describeNamespace(name string) (json.RawMessage, error) {
	namespace, exists := c.namespace(name)
	if !exists {
		return nil, nil
	}
	return jsonio.Marshal(struct {
		Name         string   `json:"name"`
		Description  string   `json:"description,omitzero"`
		Instructions string   `json:"instructions,omitzero"`
		Tools        []string `json:"tools"`
	}{namespace.Name, namespace.Description, namespace.Instructions, identifiersOf(c.within(name))})
}

// explainName answers api for a string, which is a namespace, a tool, or else keywords.
func (c catalogue) explainName(name string) string {
	if _, exists := c.namespace(name); exists {
		return c.explainQuery(query{Namespace: name})
	}
	if found := c.named(name); len(found) > 0 && len(found) <= maxNamesakes {
		return signatures(found, wholeDescription)
	}
	return c.explainQuery(query{Query: name})
}

func (c catalogue) explainQuery(q query) string {
	namespace, exists := c.namespace(q.Namespace)
	if q.Namespace != "" && !exists {
		return fmt.Sprintf("// There is no namespace %q. %s", q.Namespace, c.overview())
	}
	tools := c.within(q.Namespace)
	whole := signatures(tools, firstSentence)
	switch {
	case exists && len(whole) <= maxListing:
		return heading(namespace) + whole
	case exists && q.Query == "":
		return heading(namespace) + "// Ask api() for the arguments of any of these:\n" + strings.Join(identifiersOf(tools), ", ")
	case q.Query == "":
		return "// " + c.overview()
	}
	matches := c.search(q, defaultAPIMatches)
	if len(matches) == 0 {
		return fmt.Sprintf("// Nothing matches %q. %s", q.Query, c.overview())
	}
	signed := min(len(matches), signedMatches)
	lines := []string{signatures(matches[:signed], firstParagraphs)}
	for _, t := range matches[signed:] {
		lines = append(lines, "// Also tools."+identifier(t.Name)+": "+firstSentence(t.Description))
	}
	return strings.Join(lines, "\n")
}

// overview names all that api can be asked about.
func (c catalogue) overview() string {
	names := identifiersOf(filter(c.tools, func(t feature.ExposedTool) bool { return t.Namespace.Name == "" }))
	for _, namespace := range c.namespaces {
		names = append(names, namespace.Name)
	}
	return "Ask api() about one of these: " + strings.Join(names, ", ")
}

func heading(namespace feature.Namespace) string {
	instructions := strings.TrimSpace(namespace.Instructions)
	if len(instructions) > maxShownInstructions {
		instructions = fmt.Sprintf("It has instructions, which describeNamespace(%q) gives.", namespace.Name)
	}
	title := namespace.Name
	if namespace.Description != "" {
		title += ": " + namespace.Description
	}
	return comment(title + "\n" + instructions)
}
