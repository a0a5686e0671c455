// Package filename finds the file that a model meant by a path with a slip in it.
package filename

import (
	"context"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pith/pith/sandbox"
)

// maxLayers bounds how often something is taken off one path.
const maxLayers = 16

// Meant returns a path without the stray characters around it, such as quotes or a comma at its end.
// Characters that are part of the name of an existing file or folder stay.
func Meant(ctx context.Context, box sandbox.Sandbox, name string) string {
	for range maxLayers {
		trimmed := trimOnce(name)
		if trimmed == name || trimmed == "" || exists(ctx, box, name) {
			return name
		}
		top, _, inFolder := strings.Cut(name, "/")
		onlyStartDiffers := strings.HasSuffix(name, trimmed)
		if inFolder && onlyStartDiffers && startIsMeant(ctx, box, top) {
			return name
		}
		name = trimmed
	}
	return name
}

// startIsMeant reports whether the first folder of a path may really have its odd name. A new one may be a scope of npm, such as @types.
func startIsMeant(ctx context.Context, box sandbox.Sandbox, top string) bool {
	if exists(ctx, box, top) {
		return true
	}
	rest, isScope := strings.CutPrefix(top, "@")
	return isScope && rest != "" && !exists(ctx, box, rest)
}

func exists(ctx context.Context, box sandbox.Sandbox, name string) bool {
	_, err := box.Stat(ctx, name)
	return err == nil
}

// trim takes off all that looks stray, whatever files there are.
func trim(name string) string {
	for range maxLayers {
		trimmed := trimOnce(name)
		if trimmed == name || trimmed == "" {
			return name
		}
		name = trimmed
	}
	return name
}

// trimOnce takes one layer of stray characters off a path. It tries the end before the start.
func trimOnce(name string) string {
	if trimmed := strings.TrimRightFunc(name, isBlank); trimmed != name {
		return trimmed
	}
	for _, pair := range enclosures {
		inner, opens := strings.CutPrefix(name, pair.open)
		inner, closes := strings.CutSuffix(inner, pair.close)
		if opens && closes {
			return inner
		}
	}
	last, size := utf8.DecodeLastRuneInString(name)
	if isStrayAtEnd(name, last) {
		return name[:len(name)-size]
	}
	if trimmed := strings.TrimLeftFunc(name, isBlank); trimmed != name {
		return trimmed
	}
	first, size := utf8.DecodeRuneInString(name)
	if first == '@' || isUnpaired(name, first) {
		return name[size:]
	}
	return name
}

type pair struct{ open, close string }

// enclosures are what people and models put around a path. Brackets are not among them, since [id] and (group) are names in web projects.
var enclosures = [...]pair{
	{`"`, `"`}, {"'", "'"}, {"`", "`"}, {`\"`, `\"`}, {"“", "”"}, {"‘", "’"}, {"«", "»"}, {"「", "」"}, {"<", ">"}, {"**", "**"},
}

// brackets are stray only without their other half.
var brackets = [...]pair{{"(", ")"}, {"[", "]"}, {"{", "}"}}

func isStrayAtEnd(name string, last rune) bool {
	if last == '.' {
		// The dots of "." and ".." are the name.
		return strings.Trim(path.Base(name), ".\"'`@ ") != ""
	}
	return strings.ContainsRune(",:;，：；。、", last) || isUnpaired(name, last)
}

// isUnpaired reports whether r is a quote or a bracket that lacks its other half in the path.
func isUnpaired(name string, r rune) bool {
	for _, p := range append(brackets[:], enclosures[:]...) {
		if string(r) != p.open && string(r) != p.close {
			continue
		}
		if p.open == p.close {
			return strings.Count(name, p.open)%2 == 1
		}
		return strings.Count(name, p.open) != strings.Count(name, p.close)
	}
	return false
}

// isBlank reports whether a character cannot be seen.
func isBlank(r rune) bool {
	return unicode.IsSpace(r) || unicode.IsControl(r) || unicode.Is(unicode.Cf, r)
}
