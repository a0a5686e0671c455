package secret

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/pith/pith/internal/jsonio"
)

// Redact rewrites the lines of a session without secrets, email addresses, images and the
// path of the home folder, and returns the number of secrets.
func Redact(lines []json.RawMessage, known, environ []string, home string) (int, error) {
	p := compiled()
	isNamed := func(name, value string) bool { return p.name.MatchString(name) && isSecret(name, value, true, true) }
	known = slices.DeleteFunc(slices.Clone(known), isStandIn)
	for _, pair := range environ {
		if name, value, _ := strings.Cut(pair, "="); isNamed(name, value) && !isWord(value) {
			known = append(known, value)
		}
	}
	image := regexp.MustCompile(`\{(?:"(?:type":"image|data":"[^"]*|mimeType":"image/[^"]*)",?){3}\}`)
	found := map[sighting]bool{}
	for i := range lines {
		lines[i] = image.ReplaceAll(lines[i], []byte(`{"type":"text","text":"[image removed]"}`))
		if _, err := jsonio.MapStrings(lines[i], func(name, text string) string {
			for _, s := range p.find(text) {
				found[s] = true
			}
			for _, value := range known {
				if strings.Contains(text, value) {
					found[sighting{value, value}] = true
				}
			}
			if isNamed(name, text) {
				found[sighting{value: text}] = true
			}
			return text
		}); err != nil {
			return 0, err
		}
	}
	masks, replacer := masksFor(found)
	homes := regexp.MustCompile(regexp.QuoteMeta(home) + `([^\pL\pM\pN_]|$)`)
	dashedHome := "-" + strings.NewReplacer("/", "-", `\`, "-", ":", "-").Replace(home) + "-" // as in a folder of sessions
	for i := range lines {
		lines[i], _ = jsonio.MapStrings(lines[i], func(name, text string) string { // it has been read once
			switch {
			case strings.HasSuffix(name, "Signature") && len(text) > 64: // thinking that its provider can decrypt
				return ""
			case masks[text] != "" && isNamed(name, text):
				return masks[text]
			}
			if text = replacer.Replace(text); len(home) > 1 {
				text = strings.ReplaceAll(homes.ReplaceAllString(text, "~$1"), dashedHome, "--~-")
			}
			return p.withoutEmail(text)
		})
	}
	return len(masks), nil
}

// masksFor has each secret replaced everywhere; but a plain word only where it was sighted, since code may use it too.
func masksFor(found map[sighting]bool) (masks map[string]string, _ *strings.Replacer) {
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) } // one may start with another
	masks, changes := map[string]string{}, map[string]string{}
	for _, s := range slices.SortedFunc(maps.Keys(found), func(a, b sighting) int { return longestFirst(a.value, b.value) }) {
		masks[s.value] = cmp.Or(masks[s.value], fmt.Sprintf("[redacted %d]", len(masks)+1))
		if at := strings.LastIndex(s.within, s.value); !isWord(s.value) {
			changes[s.value] = masks[s.value]
		} else if at >= 0 {
			changes[s.within] = s.within[:at] + masks[s.value] + s.within[at+len(s.value):]
		}
	}
	var pairs []string
	for _, old := range slices.SortedFunc(maps.Keys(changes), longestFirst) {
		pairs = append(pairs, old, changes[old])
	}
	return masks, strings.NewReplacer(pairs...)
}

// isStandIn is for a key such as "llama-server", which a server that checks none is given.
func isStandIn(key string) bool {
	return len(key) < 12 || len(key) < 16 && !strings.ContainsAny(key, "0123456789")
}

func isWord(value string) bool {
	return len(value) < 6 || len(value) < 24 && !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) && r != '_' })
}

func (p *patterns) withoutEmail(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if strings.Contains(line, "@") {
			line = p.email.ReplaceAllStringFunc(line, func(address string) string {
				return map[bool]string{true: address, false: "[email]"}[strings.HasPrefix(address, "git@")]
			})
		}
		out.WriteString(line)
	}
	return out.String()
}
