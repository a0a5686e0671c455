package secret

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/pith/pith/internal/jsonio"
)

const shortest = 6

type patterns struct {
	// The first group of each of these is a secret.
	shapes                         []*regexp.Regexp
	assignment, name, email, image *regexp.Regexp
}

var compiled = sync.OnceValue(func() (p patterns) {
	for _, shape := range []string{
		`(?s)-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----(.*?)(?:-----END|$)`,
		`\b((?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_|pypi-|gsk_|xai-|AIza|ya29\.)[\w-]{20,})`,
		`\b(A[KS]IA[A-Z0-9]{16})\b`,
		`(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*)`,
		`://[^\s/:@]*:([^\s/@$]+)@`,
		`(?:Bearer|Authorization["']?: *["']?(?:Basic|[Tt]oken)) +([\w.~+/=-]{16,})`,
	} {
		p.shapes = append(p.shapes, regexp.MustCompile(shape))
	}
	const name = `(?i:key|token|secret|passw(?:or)?d|passphrase|_pass|credential)`
	p.name = regexp.MustCompile(name + `[sS]?$`)
	p.assignment = regexp.MustCompile(`(` + name + `)[sS]?["']?[ \t]*[:=][ \t]*(?:"([^"\s]+)"|'([^'\s]+)'|([^\s"'` + "`" + `,;&]+))`)
	p.email = regexp.MustCompile(`[\w.+-]+@(?:[a-zA-Z0-9-]+\.)+[a-zA-Z]{2,}`)
	p.image = regexp.MustCompile(`\{(?:"(?:type":"image|data":"[^"]*|mimeType":"image/[^"]*)",?){3}\}`)
	return p
})

// Redact returns the lines of a session without secrets, email addresses, images and the path of
// the home folder, and the number of secrets. One that is recognized anywhere is replaced everywhere.
func Redact(lines []json.RawMessage, known, environ []string, home string) ([]json.RawMessage, int, error) {
	p := compiled()
	var found []string
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		if p.name.MatchString(name) && isSecret(name, value, true) {
			known = append(slices.Clip(known), value)
		}
	}
	lines = slices.Clone(lines)
	for i := range lines {
		lines[i] = p.image.ReplaceAll(lines[i], []byte(`{"type":"text","text":"[image removed]"}`))
		if _, err := jsonio.MapStrings(lines[i], func(name, text string) string {
			found = append(found, p.find(name, text)...)
			return text
		}); err != nil {
			return nil, 0, err
		}
		for _, value := range known {
			if quoted := jsonio.MustMarshal(value); bytes.Contains(lines[i], quoted[1:len(quoted)-1]) {
				found = append(found, value)
			}
		}
	}
	found = slices.DeleteFunc(found, func(value string) bool { return len(value) < shortest })
	slices.SortFunc(found, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }) // one may start with another
	found = slices.Compact(found)
	var pairs []string
	for i, value := range found {
		pairs = append(pairs, value, fmt.Sprintf("[redacted %d]", i+1))
	}
	masks, homes := strings.NewReplacer(pairs...), regexp.MustCompile(regexp.QuoteMeta(home)+`\b`)
	for i := range lines {
		lines[i], _ = jsonio.MapStrings(lines[i], func(name, text string) string { // it has been read once
			if strings.HasSuffix(name, "Signature") && len(text) > 64 { // thinking that its provider can decrypt
				return ""
			}
			if isStructure(name, text) { // a password may be a word such as "message"
				return text
			}
			if text = masks.Replace(text); len(home) > 1 {
				text = homes.ReplaceAllLiteralString(text, "~")
			}
			return p.email.ReplaceAllStringFunc(text, func(address string) string {
				if strings.HasPrefix(address, "git@") {
					return address
				}
				return "[email]"
			})
		})
	}
	return lines, len(found), nil
}

func isStructure(name, text string) bool {
	return slices.Contains([]string{jsonio.IsKey, "type", "role", "stopReason"}, name) &&
		!strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && r != '_' })
}

// find returns the secrets in a text, which is the value of name.
func (p *patterns) find(name, text string) (found []string) {
	if p.name.MatchString(name) && isSecret(name, text, true) {
		found = append(found, text)
	}
	for _, shape := range p.shapes {
		for _, match := range shape.FindAllStringSubmatch(text, -1) {
			found = append(found, strings.TrimSpace(match[1]))
		}
	}
	for _, match := range p.assignment.FindAllStringSubmatch(text, -1) {
		if value := match[2] + match[3] + match[4]; isSecret(match[1], value, match[4] == "") {
			found = append(found, value)
		}
	}
	return found
}

// isSecret tells what stands after a name such as "token" from code, paths and plain words.
func isSecret(name, value string, quoted bool) bool {
	isLiteral := quoted || name == strings.ToUpper(name)
	switch {
	case len(value) < shortest || strings.ContainsAny(value[:1], "$/~.<[{") || strings.ContainsAny(value, " \n"):
		return false
	case !quoted && strings.ContainsAny(value, "([{"):
		return false
	case strings.Contains(strings.ToLower(name), "pass"):
		return isLiteral || strings.ContainsAny(value, "0123456789")
	}
	return len(value) >= 20 && isLiteral || len(value) >= 10 && strings.ContainsAny(value, "0123456789")
}
