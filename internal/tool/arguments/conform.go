// Package arguments checks a tool call's arguments against the tool's JSON Schema, and repairs the mistakes that can be read in only
// one way.
package arguments

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
)

const (
	// maxFaults is as many as a model is told at once.
	maxFaults = 5
	// A schema that takes more than maxDepth nested or maxSteps single checks is
	// circular or explosive, and is not enforced.
	maxDepth = 200
	maxSteps = 200_000
)

// Conform returns args in the shape that schema asks for: the same bytes if
// they are valid, and otherwise with values converted, keys still in their
// order. If that is not possible, the error tells a model what to change.
//
// It enforces type, enum, const, required, properties, additionalProperties,
// items, prefixItems, allOf, anyOf, oneOf, local references, pattern and the
// bounds on numbers and lengths. What it does not understand, it allows.
func Conform(schema, args []byte) ([]byte, error) { return new(Schemas).Conform(schema, args) }

// Schemas keeps the schemas that it has parsed. It is for one goroutine.
type Schemas struct{ parsed map[string]*schema }

// Conform is [Conform].
func (s *Schemas) Conform(raw, args []byte) ([]byte, error) {
	value := bytes.TrimSpace(args)
	if len(value) == 0 || string(value) == "null" {
		args = []byte("{}")
		value = args
	}
	if !jsonio.Valid(value) {
		return nil, errors.New("the arguments are not valid JSON")
	}
	c := checker{root: raw}
	result, faults := c.check(s.parse(raw), value, place{effort: wrap})
	switch {
	case c.gaveUp, len(faults) == 0 && bytes.Equal(result, value):
		return args, nil
	case len(faults) == 0:
		return result, nil
	case len(faults) > maxFaults:
		faults = append(faults[:maxFaults], fmt.Sprintf("and %d more", len(faults)-maxFaults))
	}
	return nil, errors.New(strings.Join(faults, "; "))
}

func (s *Schemas) parse(raw []byte) *schema {
	if s.parsed == nil {
		s.parsed = map[string]*schema{}
	}
	if s.parsed[string(raw)] == nil {
		s.parsed[string(raw)] = parseSchema(raw)
	}
	return s.parsed[string(raw)]
}

// effort is how far a value may be changed. Where a schema offers a choice, the
// reading that takes the least effort wins.
type effort int

const (
	// keep leaves the value as it is.
	keep effort = iota
	// convert may change the value to another type.
	convert
	// wrap may also put the value into an array of one.
	wrap
)

// place is where in the arguments a check happens.
type place struct {
	path   string
	depth  int
	effort effort
}

func (p place) String() string {
	if p.path == "" {
		return "the arguments"
	}
	return p.path
}

func (p place) property(name string) place {
	p.path = strings.TrimPrefix(p.path+"."+name, ".")
	return p
}

func (p place) item(index int) place {
	p.path = fmt.Sprintf("%s[%d]", p.path, index)
	return p
}

type checker struct {
	root   []byte
	refs   map[string]*schema
	steps  int
	gaveUp bool
}

// check returns the value as s wants it, or the faults that prevent that.
func (c *checker) check(s *schema, value []byte, at place) ([]byte, []string) {
	if s == nil || c.gaveUp {
		return value, nil
	}
	c.steps++
	at.depth++
	c.gaveUp = c.steps > maxSteps || at.depth > maxDepth

	converted, ok := asType(s.types, value, at.effort)
	if ok {
		converted, ok = asAllowed(s.allowed, converted, at.effort)
	}
	if !ok {
		return nil, []string{mismatch(at, c.expected(s), value)}
	}
	value = converted

	var faults []string
	switch kindOf(value) {
	case "object":
		value, faults = c.checkObject(s, value, at)
	case "array":
		value, faults = c.checkArray(s, value, at)
	}
	for _, part := range append([]*schema{c.referent(s)}, s.allOf...) {
		if faults == nil {
			value, faults = c.check(part, value, at)
		}
	}
	for _, branches := range s.choices {
		if faults == nil {
			value, faults = c.choose(branches, value, at)
		}
	}
	if faults != nil {
		return nil, faults
	}
	if bound := brokenBound(s.keywords, value); bound != "" {
		return nil, []string{fmt.Sprintf("%s must %s", at, bound)}
	}
	return value, nil
}

// referent returns the schema that s refers to, or nil.
func (c *checker) referent(s *schema) *schema {
	if s.ref != "" && c.refs[s.ref] == nil {
		if c.refs == nil {
			c.refs = map[string]*schema{}
		}
		c.refs[s.ref] = parseSchema(lookUp(c.root, s.ref))
	}
	return c.refs[s.ref]
}

func (c *checker) checkObject(s *schema, value []byte, at place) ([]byte, []string) {
	given := decode[jsonio.Object](value)
	var result jsonio.Object
	var faults []string
	changed := false
	for _, member := range given {
		here := at.property(member.Key)
		wanted := s.property(member.Key)
		if wanted == nil && s.closed {
			faults = append(faults, unknownProperty(here, s))
			continue
		}
		if wanted == nil {
			wanted = s.others
		}
		repaired, memberFaults := c.check(wanted, member.Value, here)
		changed = changed || !bytes.Equal(repaired, member.Value)
		omitted := at.effort > keep && meansNothing(member.Value) && !slices.Contains(s.required, member.Key)
		if memberFaults == nil {
			result = append(result, jsonio.Member{Key: member.Key, Value: repaired})
		} else if !omitted {
			faults = append(faults, memberFaults...)
		}
	}
	for _, name := range s.required {
		if given.Get(name) == nil {
			faults = append(faults, missing(at.property(name), c.expected(s.property(name))))
		}
	}
	if faults != nil || !changed {
		return value, faults
	}
	return encode(result, at)
}

func (c *checker) checkArray(s *schema, value []byte, at place) ([]byte, []string) {
	items := decode[[]json.RawMessage](value)
	var faults []string
	changed := false
	for i, item := range items {
		wanted := s.items
		if i < len(s.prefixItems) {
			wanted = s.prefixItems[i]
		}
		repaired, itemFaults := c.check(wanted, item, at.item(i))
		changed = changed || !bytes.Equal(repaired, item)
		items[i] = repaired
		faults = append(faults, itemFaults...)
	}
	if faults != nil || !changed {
		return value, faults
	}
	return encode(items, at)
}

// encode fails only if converting has nested the value too deeply.
func encode(value any, at place) ([]byte, []string) {
	data, err := jsonio.Marshal(value)
	if err != nil {
		return nil, []string{fmt.Sprintf("%s must be nested less deeply", at)}
	}
	return data, nil
}

// choose fits value to one of the branches.
func (c *checker) choose(branches []*schema, value []byte, at place) ([]byte, []string) {
	// nearest holds the faults of the branch that the model most likely meant.
	var nearest []string
	for attempt := keep; attempt <= at.effort; attempt++ {
		here := at
		here.effort = attempt
		var reading []byte
		for _, branch := range branches {
			repaired, faults := c.check(branch, value, here)
			switch {
			case faults != nil:
				wrongType := faults[0] == mismatch(at, c.expected(branch), value)
				if attempt == min(at.effort, convert) && !wrongType && (nearest == nil || len(faults) < len(nearest)) {
					nearest = faults
				}
			case attempt == keep:
				return repaired, nil
			case reading != nil && !bytes.Equal(reading, repaired):
				return nil, []string{fmt.Sprintf("%s could mean %s or %s; give one of them", at, show(reading), show(repaired))}
			default:
				reading = repaired
			}
		}
		if reading != nil {
			return reading, nil
		}
	}
	if nearest == nil {
		nearest = []string{mismatch(at, c.expected(&schema{choices: [][]*schema{branches}}), value)}
	}
	return nil, nearest
}
