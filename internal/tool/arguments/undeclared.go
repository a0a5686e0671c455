package arguments

import (
	"errors"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
)

// Undeclared returns an error that names each argument which the schema does not declare.
// JSON Schema allows those by default, but a tool would overlook them, and run a call with
// "dry_run" for real. So a schema that lists parameters must say that it takes others too.
// Arguments that cannot change a call's meaning are let through.
func (s *Schemas) Undeclared(raw, args []byte) error {
	schema := s.parse(raw)
	if !schema.listsAllParameters() {
		return nil
	}
	var faults []string
	for _, member := range decode[jsonio.Object](args) {
		if schema.property(member.Key) == nil && !slices.Contains(schema.required, member.Key) && !Harmless(member) {
			faults = append(faults, unknownProperty(place{path: member.Key}, schema)+remedy(member.Key))
		}
	}
	if faults == nil {
		return nil
	}
	return errors.New(strings.Join(faults[:min(len(faults), maxFaults)], "; "))
}

// remedy keeps a model from repeating a call without an argument whose loss would do harm.
func remedy(key string) string {
	switch strings.ToLower(strings.ReplaceAll(key, "_", "")) {
	case "append":
		return " (this tool cannot append; use edit, or >> in bash)"
	case "dryrun":
		return " (without it, the call would run for real)"
	}
	return ""
}

// listsAllParameters reports whether the schema has properties, and no keyword that could add to them.
func (s *schema) listsAllParameters() bool {
	adding := []string{
		"additionalProperties", "patternProperties", "unevaluatedProperties", "propertyNames",
		"$ref", "allOf", "anyOf", "oneOf", "if", "dependentSchemas", "dependencies",
	}
	has := func(keyword string) bool { return s.keywords.Get(keyword) != nil }
	return len(s.properties) > 0 && !slices.ContainsFunc(adding, has)
}

// Harmless reports whether an argument can be ignored: it is empty, or only explains the call.
// False is not empty, as in "overwrite": false.
func Harmless(member jsonio.Member) bool {
	remarks := []string{"description", "explanation", "intent", "justification", "purpose", "rationale", "reason", "reasoning", "thought"}
	switch string(member.Value) {
	case "null", `""`, "[]", "{}":
		return true
	}
	return kindOf(member.Value) == "string" && slices.Contains(remarks, strings.ToLower(member.Key))
}
