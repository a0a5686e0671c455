package cells

import (
	"cmp"
	"strconv"
	"strings"
)

// A style is the state that SGR sequences set, without blink and conceal, and the link that is open.
type style struct {
	attributes uint16 // Bit n is set by SGR n.
	fg, bg     string // These are SGR parameters, such as "31" or "48;5;236".
	link       string // This is the address.
}

const (
	bold      = 1 << 1
	faint     = 1 << 2
	underline = 1 << 4
	reverse   = 1 << 7
)

// clearedBy returns the attributes that an SGR code ends.
func clearedBy(code int) uint16 {
	if code == 22 {
		return bold | faint
	}
	return 1 << (code - 20)
}

// apply follows the parameters of one SGR sequence.
func (s *style) apply(parameters string) {
	rest := strings.Split(parameters, ";")
	for len(rest) > 0 {
		head, detail, detailed := strings.Cut(rest[0], ":")
		rest = rest[1:]
		code, err := strconv.Atoi(head)
		switch {
		case err != nil && head != "":
			return
		case code == 0:
			*s = style{link: s.link}
		case code == 4 && detail == "0":
			s.attributes &^= underline
		case code >= 1 && code <= 4, code == 7, code == 9:
			s.attributes |= 1 << code
		case code >= 22 && code <= 29:
			s.attributes &^= clearedBy(code)
		case code >= 30 && code <= 37, code >= 90 && code <= 97:
			s.fg = strconv.Itoa(code)
		case code >= 40 && code <= 47, code >= 100 && code <= 107:
			s.bg = strconv.Itoa(code)
		case code == 39:
			s.fg = ""
		case code == 49:
			s.bg = ""
		case code == 38, code == 48, code == 58:
			var colour string
			if detailed {
				colour, _ = extendedColour(withoutColourSpace(strings.Split(detail, ":")))
			} else {
				colour, rest = extendedColour(rest)
			}
			if colour != "" && code == 38 {
				s.fg = "38" + colour
			} else if colour != "" && code == 48 {
				s.bg = "48" + colour
			}
		}
	}
}

// withoutColourSpace turns the 2:space:r:g:b form into 2:r:g:b.
func withoutColourSpace(args []string) []string {
	if len(args) >= 5 && args[0] == "2" {
		args[1] = "2"
		return args[1:]
	}
	return args
}

// extendedColour reads 5;n or 2;r;g;b and returns it with a leading semicolon.
// After a malformed colour nothing can be trusted, so rest is then empty.
func extendedColour(args []string) (colour string, rest []string) {
	var count int
	switch {
	case len(args) >= 2 && args[0] == "5":
		count = 2
	case len(args) >= 4 && args[0] == "2":
		count = 4
	default:
		return "", nil
	}
	var text []byte
	for _, arg := range args[:count] {
		n, err := strconv.ParseUint(arg, 10, 8)
		if err != nil && arg != "" {
			return "", nil
		}
		text = strconv.AppendUint(append(text, ';'), n, 10)
	}
	return string(text), args[count:]
}

// withoutBackground returns the nearest style that leaves the background alone.
// A badge in one of the six hues is drawn in reverse. On any other background
// the foreground goes too, since it may be unreadable without it.
func (s style) withoutBackground() style {
	if s.bg == "" {
		return s
	}
	plain := style{attributes: s.attributes}
	code, err := strconv.Atoi(s.bg)
	isHue := err == nil && code%10 >= 1 && code%10 <= 6
	if isHue {
		plain.fg = strconv.Itoa(code - 10)
		plain.attributes |= reverse
	}
	return plain
}

// change writes the sequences that lead from s to next. Each stands alone, so
// that an enclosing style can find the one that would end it.
func (s style) change(out *strings.Builder, next style) {
	if s == next {
		return
	}
	sgr := func(parameters string) {
		out.WriteString("\x1b[")
		out.WriteString(parameters)
		out.WriteByte('m')
	}
	for _, code := range [...]int{22, 23, 24, 27, 29} {
		if s.attributes&^next.attributes&clearedBy(code) != 0 {
			sgr(strconv.Itoa(code))
			s.attributes &^= clearedBy(code)
		}
	}
	for code := 1; code <= 9; code++ {
		if next.attributes&^s.attributes&(1<<code) != 0 {
			sgr(strconv.Itoa(code))
		}
	}
	if s.fg != next.fg {
		sgr(cmp.Or(next.fg, "39"))
	}
	if s.bg != next.bg {
		sgr(cmp.Or(next.bg, "49"))
	}
	if s.link != next.link {
		out.WriteString(linkStart + next.link + linkEnd)
	}
}
