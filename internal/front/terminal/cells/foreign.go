package cells

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Allow says what [Foreign] lets through, besides text and attributes such as bold.
type Allow struct {
	Colours, Links bool
	// Mask, if set, hides secrets. It gets the text without its styles, so that a colour cannot split a secret.
	Mask func(string) string
}

const (
	// maxForeign bounds the bytes that are read of one line.
	maxForeign = 256 << 10
	maxAddress = 2048
)

// Foreign makes a line of one that an extension has drawn. Unlike [Clean], it keeps backgrounds, and
// links to the web, to mail and to files. All other sequences and control characters are dropped.
// A line that has a secret loses its styles.
func Foreign(line string, allow Allow) string {
	styled, text := foreign(line, allow)
	if masked := allow.mask(text); masked != text {
		return masked
	}
	return styled
}

// foreign returns a line with the styles that it may keep, and without any. Its text is not yet masked.
func foreign(line string, allow Allow) (styled, unstyled string) {
	line = line[:min(len(line), maxForeign)]
	var out, text strings.Builder
	var sequences escape
	var wanted, written style
	for line != "" {
		if address, size := foreignLink(line); size > 0 {
			wanted.link = allow.address(address)
			sequences.state = outside
			line = line[size:]
			continue
		}
		r, size := utf8.DecodeRuneInString(line)
		line = line[size:]
		kind := sequences.next(r)
		if kind == command && r == 'm' {
			wanted.apply(string(sequences.parameters))
		}
		if kind != ordinary || unicode.IsControl(r) && r != '\t' {
			continue
		}
		if !allow.Colours {
			wanted.fg = ""
			wanted.bg = ""
		}
		written.change(&out, wanted)
		written = wanted
		out.WriteRune(r)
		text.WriteRune(r)
	}
	written.change(&out, style{})
	return out.String(), text.String()
}

// foreignLink returns the address and the size of the OSC 8 sequence that starts line. Without one, the size is zero.
func foreignLink(line string) (address string, size int) {
	const start = "\x1b]8;"
	rest, ok := strings.CutPrefix(line, start)
	if !ok {
		return "", 0
	}
	end := strings.IndexAny(rest, "\a\x1b")
	switch {
	case end < 0:
		return "", 0
	case rest[end] == '\a':
		size = len(start) + end + 1
	case strings.HasPrefix(rest[end:], linkEnd):
		size = len(start) + end + len(linkEnd)
	default:
		return "", 0
	}
	_, address, _ = strings.Cut(rest[:end], ";")
	return address, size
}

// address returns the address if a link may have it, and otherwise "".
func (a Allow) address(address string) string {
	if !a.Links || len(address) > maxAddress || printableASCII(address) < len(address) || a.mask(address) != address {
		return ""
	}
	// A file's address has no host, since opening it could contact that host.
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(strings.ToLower(address), prefix) }
	if !slices.ContainsFunc([]string{"https://", "http://", "mailto:", "file:///"}, hasPrefix) || hasPrefix("file:////") {
		return ""
	}
	return address
}

func (a Allow) mask(text string) string {
	if a.Mask == nil {
		return text
	}
	return a.Mask(text)
}
