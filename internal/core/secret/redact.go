package secret

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
)

// Redact rewrites the lines of a session without secrets, email addresses, images and the
// path of the home folder, and returns the number of secrets. Known are the user's keys.
func Redact(lines []json.RawMessage, known, environ []string, home string) (int, error) {
	r := newRedactor(known, environ, home)
	image := regexp.MustCompile(`\{(?:"(?:type":"image|data":"[^"]*|mimeType":"image/[^"]*)",?){3}\}`)
	for i := range lines {
		lines[i] = image.ReplaceAll(lines[i], []byte(`{"type":"text","text":"[image removed]"}`))
		if _, err := mapFields(lines[i], r.survey); err != nil {
			return 0, err
		}
	}
	r.prepare()
	for i := range lines {
		var err error
		lines[i], err = mapFields(lines[i], r.rewrite)
		if err != nil {
			return 0, err
		}
	}
	return len(r.labels), nil
}

// mapFields is [jsonio.MapStrings], but in {"name":"A","value":"B"} it gives B the name A.
func mapFields(line []byte, change func(name, text string) string) ([]byte, error) {
	pairName := ""
	return jsonio.MapStrings(line, func(name, text string) string {
		switch strings.ToLower(name) {
		case "name", "key":
			pairName = text
		case "value":
			name = pairName
			pairName = ""
		}
		return change(name, text)
	})
}

// redactor goes over a session twice, since a secret that is recognized once is replaced everywhere.
// One that is a plain word is replaced only where it is recognized, since code may use it too.
type redactor struct {
	known []string
	home  string

	// everywhere holds the secrets that the survey has found, and that are replaced in every text.
	everywhere map[string]struct{}
	// withWords holds the texts that have a secret which is a plain word.
	withWords map[string]struct{}
	// labels holds what stands in place of each secret.
	labels   map[string]string
	replacer *strings.Replacer
	// encoded finds the known keys where they are escaped or encoded.
	encoded *matcher

	masks, homes, email *regexp.Regexp
}

func newRedactor(known, environ []string, home string) *redactor {
	r := &redactor{
		known:      slices.Concat(slices.DeleteFunc(slices.Clone(known), isPlaceholder), InEnvironment(environ)),
		home:       home,
		everywhere: map[string]struct{}{},
		withWords:  map[string]struct{}{},
		labels:     map[string]string{},
		masks:      regexp.MustCompile(regexp.QuoteMeta(maskStart) + `[0-9a-f]{4} withheld\]`),
		homes:      regexp.MustCompile(regexp.QuoteMeta(home) + `([^\pL\pM\pN_]|$)`),
		email:      regexp.MustCompile(`[\w.+-]+@(?:[a-zA-Z0-9-]+\.)+(?:com|org|net|edu|gov|info|biz|dev|app|xyz|tech|cloud|example|[a-z]{2})\b`),
	}
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		if isNamedSecret(name, value) && !isWord(value) && !isPlaceholder(value) {
			r.known = append(r.known, value)
		}
	}
	r.encoded = newMatcher(r.known, r.label)
	return r
}

func isNamedSecret(name, value string) bool {
	if len(name) > longestName {
		return false
	}
	k := kindOf(name)
	return k != ordinary && !strings.Contains(value, "\n") && isSecret(name, k, value, quoted)
}

func (r *redactor) label(secret string) string {
	if r.labels[secret] == "" {
		r.labels[secret] = fmt.Sprintf("[redacted %d]", len(r.labels)+1)
	}
	return r.labels[secret]
}

// survey records the secrets in a text that stands under a name, and returns the text as it is.
func (r *redactor) survey(name, text string) string {
	for _, s := range find(text) {
		if value := text[s.start:s.end]; isWord(value) {
			r.withWords[text] = struct{}{}
		} else {
			r.everywhere[value] = struct{}{}
		}
	}
	for _, key := range r.known {
		if strings.Contains(text, key) {
			r.everywhere[key] = struct{}{}
		}
	}
	if isNamedSecret(name, text) && !isWord(text) {
		r.everywhere[text] = struct{}{}
	}
	return text
}

// prepare ends the survey. The longest secret is tried first, since one may start with another.
func (r *redactor) prepare() {
	longestFirst := func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }
	var pairs []string
	for _, secret := range slices.SortedFunc(maps.Keys(r.everywhere), longestFirst) {
		pairs = append(pairs, secret, r.label(secret))
	}
	r.replacer = strings.NewReplacer(pairs...)
}

func (r *redactor) rewrite(name, text string) string {
	if strings.HasSuffix(name, "Signature") && len(text) > 64 { // This is thinking that its provider can decrypt.
		return ""
	}
	if isNamedSecret(name, text) {
		return r.label(text)
	}
	_, hasWords := r.withWords[text]
	text = r.encoded.mask(r.replacer.Replace(text), streamEnd)
	if hasWords {
		text = r.withoutOccurrences(text)
	}
	if strings.Contains(text, maskStart) { // A mask has a little of its secret's digest.
		text = r.masks.ReplaceAllStringFunc(text, r.label)
	}
	return r.withoutEmail(r.withoutHome(text))
}

// withoutOccurrences replaces the secrets in a text at the places where they are recognized.
func (r *redactor) withoutOccurrences(text string) string {
	occurrences := find(text)
	slices.SortFunc(occurrences, func(a, b occurrence) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	var out strings.Builder
	copied := 0
	for _, s := range occurrences {
		if s.start >= copied {
			out.WriteString(text[copied:s.start])
			out.WriteString(r.label(text[s.start:s.end]))
		}
		copied = max(copied, s.end)
	}
	out.WriteString(text[copied:])
	return out.String()
}

func (r *redactor) withoutHome(text string) string {
	if len(r.home) <= 1 {
		return text
	}
	if strings.Contains(text, r.home) {
		text = r.homes.ReplaceAllString(text, "~$1")
	}
	// The name of a folder of sessions has the path with dashes.
	dashed := strings.Map(func(c rune) rune {
		if strings.ContainsRune(`/\:`, c) {
			return '-'
		}
		return c
	}, r.home)
	return strings.ReplaceAll(text, "-"+dashed+"-", "--~-")
}

func (r *redactor) withoutEmail(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if strings.Contains(line, "@") {
			line = r.email.ReplaceAllStringFunc(line, func(address string) string {
				if strings.HasPrefix(address, "git@") {
					return address
				}
				return "[email]"
			})
		}
		out.WriteString(line)
	}
	return out.String()
}
