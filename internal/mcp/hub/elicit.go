package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/mcp/client"
	"github.com/pith/pith/internal/tool/arguments"
	"github.com/pith/pith/internal/tool/output"
)

const (
	declineLabel = "Decline"
	skipLabel    = "(leave empty)"
)

// elicit puts a server's question to the user. With nobody to ask, it is declined.
func (h *Hub) elicit(ctx context.Context, server string, params *sdk.ElicitParams) (*sdk.ElicitResult, error) {
	h.eliciting.Lock() // The questions of two forms must not be interleaved.
	defer h.eliciting.Unlock()
	result := &sdk.ElicitResult{Action: "accept"}
	var err error
	if params.Mode == "url" {
		err = h.sendToPage(ctx, server, params)
	} else {
		result.Content, err = h.askForm(ctx, server, params)
	}
	switch {
	case errors.Is(err, pith.ErrUnattended):
		h.opts.OnError(fmt.Errorf("MCP server %s has a question, which is declined since %w: %s", server, err, output.Clip(params.Message, 200)))
		fallthrough
	case errors.Is(err, errDeclined):
		return &sdk.ElicitResult{Action: "decline"}, nil
	case err != nil:
		return &sdk.ElicitResult{Action: "cancel"}, nil
	}
	return result, nil
}

var errDeclined = errors.New("declined")

// confirm asks the user to choose yes or to decline, and returns errDeclined for the latter.
func (h *Hub) confirm(ctx context.Context, title, body, yes string) error {
	q := pith.Question{Title: title, Body: body}
	q.Offer(pith.ChoiceAllow, yes)
	q.Offer(pith.ChoiceRefuse, declineLabel)
	answer, err := h.opts.Ask(ctx, q)
	if err == nil && answer != yes {
		return errDeclined
	}
	return err
}

func (h *Hub) sendToPage(ctx context.Context, server string, params *sdk.ElicitParams) error {
	page, err := url.Parse(params.URL)
	if err != nil || (page.Scheme != "https" && page.Scheme != "http") {
		return errDeclined
	}
	err = h.confirm(ctx, "MCP server "+server+" sends you to "+page.Hostname(), params.Message+"\n"+page.String(), "Go there")
	if err == nil && h.opts.Open != nil {
		h.opts.Open(page.String())
	}
	return err
}

// field is one question of a form.
type field struct {
	Type        string   `json:"type"`
	Title       string   `json:"title"`
	Description string   `json:"description"`
	Default     any      `json:"default"`
	Enum        []string `json:"enum"`
	EnumNames   []string `json:"enumNames"`
	OneOf       []option `json:"oneOf"`
	AnyOf       []option `json:"anyOf"`
	Items       *field   `json:"items"`
}

type option struct {
	Value any    `json:"const"`
	Title string `json:"title"`
}

func (f *field) options() []option {
	if f.Type == "boolean" {
		return []option{{true, "Yes"}, {false, "No"}}
	}
	options := slices.Concat(f.OneOf, f.AnyOf)
	for i, value := range f.Enum {
		options = append(options, option{Value: value})
		if i < len(f.EnumNames) {
			options[len(options)-1].Title = f.EnumNames[i]
		}
	}
	return options
}

func (o option) label() string { return cmp.Or(o.Title, fmt.Sprint(o.Value)) }

func (o option) kind() pith.ChoiceKind {
	yes, isBoolean := o.Value.(bool)
	switch {
	case !isBoolean:
		return pith.ChoiceOption
	case yes:
		return pith.ChoiceAllow
	}
	return pith.ChoiceRefuse
}

// askForm asks for the required fields first, and then for the others by name.
func (h *Hub) askForm(ctx context.Context, server string, params *sdk.ElicitParams) (map[string]any, error) {
	var form struct {
		Properties map[string]jsonio.Object `json:"properties"`
		Required   []string                 `json:"required"`
	}
	if schema := client.RequestedSchema(params); schema != nil {
		if err := jsonio.Unmarshal(schema, &form); err != nil {
			return nil, err
		}
	}
	yes := "Answer"
	if len(form.Properties) == 0 {
		yes = "Accept"
	}
	if err := h.confirm(ctx, "MCP server "+server+" asks", params.Message, yes); err != nil {
		return nil, err
	}
	values := map[string]any{}
	asked := map[string]bool{}
	for _, name := range slices.Concat(form.Required, slices.Sorted(maps.Keys(form.Properties))) {
		schema, ok := form.Properties[name]
		if !ok || asked[name] {
			continue
		}
		asked[name] = true
		value, err := h.askField(ctx, name, jsonio.MustMarshal(schema), slices.Contains(form.Required, name))
		if err != nil {
			return nil, err
		}
		if value != nil {
			values[name] = value
		}
	}
	return values, nil
}

// askField asks for one field of a form. It returns nil if the user leaves the field empty.
func (h *Hub) askField(ctx context.Context, name string, schema []byte, required bool) (any, error) {
	var f field
	// A field whose schema cannot be read is asked for as text.
	_ = jsonio.Unmarshal(schema, &f)
	var integer struct {
		Default *int64 `json:"default"`
	}
	// An integer default is decoded again, because decoding it as a float has rounded a long id.
	if jsonio.Unmarshal(schema, &integer) == nil && integer.Default != nil {
		f.Default = *integer.Default
	}
	q := pith.Question{Title: cmp.Or(f.Title, name), Body: f.Description}
	if options := f.options(); len(options) > 0 {
		return h.choose(ctx, q, options, f.Default, required)
	}
	if f.Items != nil {
		var values []string
		for _, o := range f.Items.options() {
			values = append(values, fmt.Sprint(o.Value))
		}
		q.Body = strings.TrimSpace(q.Body + " Any of these, with commas between: " + strings.Join(values, ", "))
	}
	q.Text = asText(f.Default)
	if !required {
		q.Title += " (optional)"
	}
	const tries = 5 // A program that answers would repeat its mistake for ever.
	for range tries {
		text, err := h.opts.Ask(ctx, q)
		text = strings.TrimSpace(text)
		if err != nil || (text == "" && !required) {
			return nil, err
		}
		value, err := f.parse(name, schema, text)
		if err == nil {
			return value, nil
		}
		q.Body = err.Error()
		q.Text = text
	}
	return nil, pith.ErrDismissed
}

func (h *Hub) choose(ctx context.Context, q pith.Question, options []option, defaultValue any, required bool) (any, error) {
	if !required && defaultValue == nil {
		options = append(options, option{Title: skipLabel})
	}
	// The default comes first.
	at := slices.IndexFunc(options, func(o option) bool { return asText(o.Value) == asText(defaultValue) })
	if at > 0 {
		options = slices.Concat(options[at:at+1], options[:at], options[at+1:])
	}
	for _, o := range options {
		q.Offer(o.kind(), o.label())
	}
	answer, err := h.opts.Ask(ctx, q)
	if err != nil {
		return nil, err
	}
	chosen := slices.Index(q.Choices, answer)
	if chosen < 0 {
		return nil, pith.ErrDismissed
	}
	return options[chosen].Value, nil
}

func asText(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	case []any:
		parts := make([]string, len(value))
		for i, part := range value {
			parts[i] = asText(part)
		}
		return strings.Join(parts, ", ")
	}
	return string(jsonio.MustMarshal(value))
}

// parse converts and checks what was typed, as the argument of a call would be.
func (f *field) parse(name string, schema []byte, text string) (any, error) {
	if text == "" {
		return nil, errors.New(name + " cannot be left empty")
	}
	var typed any = text
	if f.Type == "array" {
		parts := strings.Split(text, ",")
		for i := range parts {
			parts[i] = strings.TrimSpace(parts[i])
		}
		typed = parts
	}
	form := jsonio.MustMarshal(map[string]jsonio.Object{"properties": {{Key: name, Value: schema}}})
	checked, err := arguments.Conform(form, jsonio.MustMarshal(map[string]any{name: typed}))
	if err != nil {
		return nil, err
	}
	// An integer is decoded as one, because a float would round a long id.
	var integer map[string]*int64
	if jsonio.Unmarshal(checked, &integer) == nil && integer[name] != nil {
		return *integer[name], nil
	}
	var values map[string]any
	err = jsonio.Unmarshal(checked, &values)
	return values[name], err
}
