package codemode

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/tool"
)

const description = `Run JavaScript that calls tools. You see only what it returns or prints, so use it to make many calls in one step, ` +
	`or to filter long results.
Call a tool with await tools.NAME({arguments}). It gives the tool's text, and throws if the call fails; ` +
	`bash gives {output, exit_code}. Example:
const texts = await Promise.all(["a.txt", "b.txt"].map(path => tools.read({path})));
return texts.map(text => text.length);
There is no Node, import, fetch or timer. store(key, value) and load(key) keep JSON for later scripts.`

// bytesPerToken is Pi's estimate, by which its settings and options count.
const bytesPerToken = 4

// present completes the tool's description with the tools that the model would not know of otherwise. It goes by
// the configuration and never by what a server has listed, so that a server which connects late does not cost the cache.
func present(agent *feature.Agent, offered []tool.Tool) []tool.Tool {
	isOwn := func(t tool.Tool) bool { return t.Name == ToolName && t.Description == description }
	if !slices.ContainsFunc(offered, isOwn) {
		return offered // The tool is off, or an extension has replaced it.
	}
	settings := agent.Project.Settings
	callable := agent.Callable(offered)
	shown := slices.Clone(offered)
	var declared, unoffered []feature.ExposedTool
	for _, t := range callable {
		at := slices.IndexFunc(shown, func(other tool.Tool) bool { return other.Name == t.Name })
		switch {
		case at >= 0 && mode.In(settings) == alone:
			shown = slices.Delete(shown, at, at+1)
			declared = append(declared, t)
		case at < 0 && t.Exposure == feature.ForScripts:
			unoffered = append(unoffered, t)
		}
	}

	var lines []string
	for _, t := range declared {
		lines = append(lines, signature(t, wholeDescription))
	}
	room := inlineBudget.In(settings) * bytesPerToken
	var toLookUp []string
	for _, t := range unoffered {
		if text := signature(t, firstSentence); len(text) <= room {
			room -= len(text)
			lines = append(lines, text)
		} else if t.Namespace.Name == "" {
			toLookUp = append(toLookUp, identifier(t.Name))
		}
	}
	text := description
	if len(lines) > 0 {
		text += "\nScripts have these tools:\n" + strings.Join(lines, "\n")
	}
	text += lookUpAdvice(toLookUp, namespacesOf(agent, callable))
	shown[slices.IndexFunc(shown, isOwn)].Description = text
	return shown
}

// lookUpAdvice names the tools and the namespaces whose signatures the model has to ask for.
func lookUpAdvice(names []string, namespaces []feature.Namespace) string {
	hasMCP := false
	for _, namespace := range namespaces {
		name := namespace.Name
		if about := strings.Join(strings.Fields(namespace.Description), " "); about != "" {
			name += " (" + output.Prefix(about, 200) + ")"
		}
		names = append(names, name)
		hasMCP = hasMCP || isMCP(namespace.Name)
	}
	if len(names) == 0 {
		return ""
	}
	text := "\nMore tools: " + strings.Join(names, ", ") + `. Before you use one, see its arguments with: return await api("NAME or keywords")`
	if hasMCP {
		text += "\nAn mcp__ tool gives " + mcpResultType + "."
	}
	return text
}

// namespacesOf returns the namespaces that features have announced, and those of the callable tools, sorted by name.
func namespacesOf(agent *feature.Agent, callable []feature.ExposedTool) []feature.Namespace {
	var all []feature.Namespace
	add := func(namespace feature.Namespace) {
		at := slices.IndexFunc(all, func(other feature.Namespace) bool { return other.Name == namespace.Name })
		if at >= 0 {
			all[at].Instructions = namespace.Instructions // A server gives them only once it has connected.
		} else if namespace.Name != "" {
			all = append(all, namespace)
		}
	}
	for _, source := range agent.ToolSources() {
		add(source.Namespace)
	}
	for _, t := range callable {
		add(t.Namespace)
	}
	slices.SortFunc(all, func(a, b feature.Namespace) int { return strings.Compare(a.Name, b.Name) })
	return all
}
