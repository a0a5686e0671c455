package transcript

import (
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
)

// partialArguments finds the strings in a call's JSON while that is written. It reads each byte once, and never fails.
type partialArguments struct {
	values []*stringValue

	// containers has the brackets that are open.
	containers []byte
	// key is the latest key, and afterColon says that its value is due.
	key        strings.Builder
	afterColon bool
	// text takes the string that is open, and is nil between strings.
	text *strings.Builder
	// escape is the start of an escape that is not yet whole.
	escape string
}

// stringValue is a string in the arguments, at any depth.
type stringValue struct {
	key  string
	text strings.Builder
	// outermost says that it is a member of the arguments themselves.
	outermost bool
}

func (p *partialArguments) write(piece string) {
	for i := range len(piece) {
		c := piece[i]
		switch {
		case p.text == nil:
			p.readStructure(c)
		case p.escape != "" || c == '\\':
			p.readEscape(c)
		case c == '"':
			p.text = nil
		default:
			p.text.WriteByte(c)
		}
	}
}

func (p *partialArguments) readStructure(c byte) {
	depth := len(p.containers)
	switch c {
	case '{', '[':
		p.containers = append(p.containers, c)
		p.afterColon = false
	case '}', ']':
		p.containers = p.containers[:max(depth-1, 0)]
	case ':':
		p.afterColon = true
	case ',':
		p.afterColon = false
	case '"':
		if depth > 0 && p.containers[depth-1] == '{' && !p.afterColon {
			p.key.Reset()
			p.text = &p.key
			return
		}
		value := &stringValue{key: p.key.String(), outermost: depth == 1}
		p.values = append(p.values, value)
		p.text = &value.text
	}
}

func (p *partialArguments) readEscape(c byte) {
	p.escape += string([]byte{c})
	if len(p.escape) < escapeSize(p.escape) {
		return
	}
	var decoded string
	if jsonio.Unmarshal([]byte(`"`+p.escape+`"`), &decoded) != nil {
		decoded = p.escape
	}
	p.text.WriteString(decoded)
	p.escape = ""
}

// escapeSize returns the length that the escape with this start will have. A surrogate pair counts as one escape.
func escapeSize(start string) int {
	const unit = len(`\u0000`)
	start = strings.ToLower(start)
	switch {
	case !strings.HasPrefix(start, `\u`):
		return len(`\n`)
	case len(start) >= 4 && start[2:4] >= "d8" && start[2:4] <= "db":
		return 2 * unit
	}
	return unit
}
