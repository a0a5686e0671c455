package frontmatter

import "strings"

// Keys returns what looks like a key at the top level of the front matter of text, whether or not that is YAML.
func Keys(text string) (keys []string) {
	head, _, _ := split(text)
	if checkSize(head) != nil {
		return nil
	}
	for line := range strings.Lines(head) {
		key, _, ok := strings.Cut(line, ":")
		if ok && key != "" && !strings.ContainsAny(key[:1], " \t-#") {
			keys = append(keys, strings.Trim(strings.TrimRight(key, " \t"), `"'`))
		}
	}
	return keys
}
