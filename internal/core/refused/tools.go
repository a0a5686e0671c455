package refused

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/provider/fault"
	"github.com/pith/pith/llm"
)

// remedy is what a model gets in place of a tool's own declaration. Each loses more than the one before.
type remedy int

const (
	asDeclared remedy = iota
	// simplified is a plain schema, with the whole one in the description. Calls are still checked against the whole one.
	simplified
	withheld
)

// declaration is a tool as it is declared to one model.
type declaration struct{ model, name, schema string }

func declarationOf(req *llm.Request, spec llm.ToolSpec) declaration {
	return declaration{req.Model.String(), spec.Name, string(spec.Parameters)}
}

// remedies has the declarations that a server has taken, with what that took. They are not stored
// with the session: after a restart, the same refusal leads to the same prompt.
type remedies map[declaration]remedy

// apply returns the tools of a request as its model is to get them.
func (r remedies) apply(req *llm.Request) []llm.ToolSpec {
	var specs []llm.ToolSpec
	for _, spec := range req.Tools {
		switch r[declarationOf(req, spec)] {
		case asDeclared:
			specs = append(specs, spec)
		case simplified:
			spec.Description += "\nIts arguments must fit this JSON Schema: " + string(spec.Parameters)
			spec.Parameters = plainSchema(spec.Parameters, 0)
			specs = append(specs, spec)
		case withheld:
		}
	}
	return specs
}

// with returns the remedies, and further ones.
func (r remedies) with(further remedies) remedies {
	all := remedies{}
	maps.Copy(all, r)
	maps.Copy(all, further)
	return all
}

// next returns the trial to follow one that has failed, or nil. It goes a step further for the tools that the error
// names, or else simplifies all. A tool that the server has taken before is never blamed.
func (r remedies) next(req *llm.Request, trial remedies, err error) remedies {
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok || failure.Kind != llm.Permanent || fault.SuspectOf(err) == fault.NotContent {
		return nil
	}
	names := namedIn(failure.Message, r.with(trial).apply(req))
	// An error at a tool may also be about a field that every tool has.
	blamesSchema := strings.Contains(failure.Message, "schema") || strings.Contains(failure.Message, "parameters")
	named := remedies{}
	all := remedies{}
	for _, spec := range req.Tools {
		declared := declarationOf(req, spec)
		if _, taken := r[declared]; taken {
			continue
		}
		isNamed := slices.Contains(names, spec.Name)
		switch {
		case trial[declared] == asDeclared && !isPlain(spec.Parameters):
			all[declared] = simplified
			if isNamed {
				named[declared] = simplified
			}
		case isNamed && blamesSchema:
			named[declared] = withheld
		}
	}
	switch {
	case len(named) > 0:
		return trial.with(named)
	case len(all) > 0:
		return trial.with(all)
	}
	return nil
}

func isPlain(schema []byte) bool {
	normal, err := jsonio.Normalize(schema)
	return err != nil || bytes.Equal(normal, plainSchema(normal, 0))
}

// namedIn returns the tools that an error points at: by a name in quotes, or by a place such as tools.3 or function_declarations[3].
func namedIn(message string, specs []llm.ToolSpec) (names []string) {
	place := -1
	for _, match := range regexp.MustCompile(`(?:tools|function_declarations)[.\[](\d+)`).FindAllStringSubmatch(message, -1) {
		place, _ = strconv.Atoi(match[1]) // The last is the innermost. One that is out of range names no tool.
	}
	for i, spec := range specs {
		if i == place || strings.Contains(message, "function '"+spec.Name+"'") {
			names = append(names, spec.Name)
		}
	}
	return names
}

// warning tells the user of remedies that have cured a refusal.
func (r remedies) warning(cause error) llm.Delta {
	names := map[remedy][]string{}
	for declared, cure := range r {
		names[cure] = append(names[cure], declared.name)
	}
	text := fmt.Sprintf("The server refused the request (%v).", cause)
	if list := slices.Sorted(slices.Values(names[simplified])); len(list) > 0 {
		text += " This model gets a simpler schema for " + strings.Join(list, ", ") + "."
	}
	if list := slices.Sorted(slices.Values(names[withheld])); len(list) > 0 {
		text += " This model does not get " + strings.Join(list, ", ") + "."
	}
	return llm.Delta{Type: llm.Warning, Text: text}
}

// acceptTools remembers that the server has taken the tools of a request, with the remedies of a trial.
func (f *Filter) acceptTools(req *llm.Request, trial remedies) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.tools = f.tools.with(trial)
	for _, spec := range req.Tools {
		declared := declarationOf(req, spec)
		if _, known := f.tools[declared]; !known {
			f.tools[declared] = asDeclared
		}
	}
	if len(trial) > 0 {
		f.memo = new(llm.Memo)
	}
}

// knownTools returns the remedies so far. They are replaced and never changed, so the caller needs no lock.
func (f *Filter) knownTools() remedies {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.tools
}
