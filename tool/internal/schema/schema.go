// Package schema derives a tool's JSON Schema from a struct. The bytes that it writes are part
// of stored sessions' cached prefixes, so the order of the keywords must never change.
package schema

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
)

// These are the keywords that a schema can have, in the order in which each form writes them.
const (
	fullOrder    = "type,properties,items,description,enum,minimum,maximum,minLength,maxLength,minItems,maxItems,required,additionalProperties"
	compactOrder = "type,description,enum,minimum,maximum,minLength,maxLength,minItems,maxItems,items,required,properties,additionalProperties"
)

// For returns the schema of a struct or a map. A struct that embeds the type marker is written
// in the compact form, and so is everything inside it.
func For(t, marker reflect.Type) ([]byte, error) {
	root, err := deriver{marker: marker}.derive(t)
	if err != nil {
		return nil, err
	}
	if root.kind != "object" || root.nullable {
		return nil, fmt.Errorf("%v is not a struct", t)
	}
	return root.encode(), nil
}

// node is the schema of one value.
type node struct {
	// kind is the JSON type. It is empty if any value will do.
	kind     string
	nullable bool
	// keywords holds the encoded values of all keywords but type.
	keywords jsonio.Object
	// order names the keywords in the order of writing, with commas between them.
	order string
}

func (n *node) set(keyword string, value any) {
	n.keywords.Set(keyword, jsonio.MustMarshal(value))
}

func (n *node) encode() []byte {
	switch {
	case n.kind == "":
	case n.nullable:
		n.set("type", []string{"null", n.kind})
	default:
		n.set("type", n.kind)
	}
	if len(n.keywords) == 0 {
		return []byte("true")
	}
	var ordered jsonio.Object
	for keyword := range strings.SplitSeq(n.order, ",") {
		if value := n.keywords.Get(keyword); value != nil {
			ordered.Set(keyword, value)
		}
	}
	return jsonio.MustMarshal(ordered)
}

// deriver is passed by value, so that what it learns from a type applies only inside that type.
type deriver struct {
	marker  reflect.Type
	compact bool
	// enclosing holds the types that contain the current one.
	enclosing []reflect.Type
}

func (d deriver) derive(t reflect.Type) (*node, error) {
	n := &node{order: fullOrder}
	if d.compact {
		n.order = compactOrder
	}
	for t.Kind() == reflect.Pointer {
		n.nullable = true
		t = t.Elem()
	}
	if slices.Contains(d.enclosing, t) {
		return nil, fmt.Errorf("%v contains itself", t)
	}
	d.enclosing = append(d.enclosing, t)
	if isText(t) {
		n.kind = "string"
		return n, nil
	}

	var err error
	switch t.Kind() {
	case reflect.Interface:
	case reflect.String:
		n.kind = "string"
	case reflect.Bool:
		n.kind = "boolean"
	case reflect.Float32, reflect.Float64:
		n.kind = "number"
	case reflect.Int, reflect.Int64:
		n.kind = "integer"
	case reflect.Int8, reflect.Int16, reflect.Int32:
		largest := int64(math.MaxInt64) >> (64 - t.Bits())
		n.kind = "integer"
		n.set("minimum", -largest-1)
		n.set("maximum", largest)
	case reflect.Uint, reflect.Uint64, reflect.Uintptr:
		n.kind = "integer"
		n.set("minimum", 0)
	case reflect.Uint8, reflect.Uint16, reflect.Uint32:
		n.kind = "integer"
		n.set("minimum", 0)
		n.set("maximum", uint64(math.MaxUint64)>>(64-t.Bits()))
	case reflect.Slice, reflect.Array:
		err = d.fillArray(n, t)
	case reflect.Map:
		err = d.fillMap(n, t)
	case reflect.Struct:
		err = d.fillStruct(n, t)
	default:
		err = fmt.Errorf("JSON cannot hold %v", t)
	}
	return n, err
}

// isText reports whether t is one of the standard library's types that are given as strings.
// It compares names, so that their packages need not be linked.
func isText(t reflect.Type) bool {
	switch t.PkgPath() + "." + t.Name() {
	case "time.Time", "log/slog.Level", "math/big.Int", "math/big.Rat", "math/big.Float":
		return true
	}
	return false
}

func (d deriver) fillArray(n *node, t reflect.Type) error {
	items, err := d.derive(t.Elem())
	if err != nil {
		return err
	}
	n.kind = "array"
	n.keywords.Set("items", items.encode())
	if t.Kind() == reflect.Array {
		n.set("minItems", t.Len())
		n.set("maxItems", t.Len())
	} else if !d.compact {
		n.nullable = true
	}
	return nil
}

func (d deriver) fillMap(n *node, t reflect.Type) error {
	type textMarshaler interface{ MarshalText() ([]byte, error) }
	key := t.Key()
	if key.Kind() != reflect.String && !key.Implements(reflect.TypeFor[textMarshaler]()) {
		return fmt.Errorf("JSON cannot hold the keys of %v", t)
	}
	values, err := d.derive(t.Elem())
	if err != nil {
		return err
	}
	n.kind = "object"
	n.keywords.Set("additionalProperties", values.encode())
	return nil
}

func (d deriver) fillStruct(n *node, t reflect.Type) error {
	n.kind = "object"
	fields := reflect.VisibleFields(t)
	closed := !d.compact
	for _, field := range fields {
		if !field.Anonymous || field.Type != d.marker {
			continue
		}
		order, err := objectOrder(field.Tag.Get("jsonschema"))
		if err != nil {
			return fmt.Errorf("%v: %w", t, err)
		}
		d.compact = true
		n.order = "type,description," + order
		closed = strings.Contains(order, "additionalProperties")
	}
	if closed {
		n.set("additionalProperties", false)
	}
	if len(fields) == 0 {
		return nil
	}
	return d.fillProperties(n, fields)
}

func (d deriver) fillProperties(n *node, fields []reflect.StructField) error {
	var properties jsonio.Object
	var required []string
	for _, field := range fields {
		// The fields of an embedded struct follow it in the list.
		if field.Anonymous || !field.IsExported() || field.Tag.Get("json") == "-" {
			continue
		}
		property, err := d.derive(field.Type)
		if err == nil {
			err = property.applyTag(field.Tag.Get("jsonschema"))
		}
		if err != nil {
			return fmt.Errorf("field %s: %w", field.Name, err)
		}
		name, optional := jsonName(field)
		properties.Delete(name)
		properties.Set(name, property.encode())
		if !optional {
			required = append(required, name)
		}
	}
	n.set("properties", properties)
	if len(required) > 0 {
		n.set("required", required)
	}
	return nil
}
