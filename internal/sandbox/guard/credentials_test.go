package guard

import (
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestSettingsWithoutCredentialsStillParse(t *testing.T) {
	for name, row := range map[string]struct{ text, want string }{
		"list over several lines": {"[registry]\ncredential-provider = [\n  \"a]\",\n]\nb = 1\n", "[registry]\nb = 1\n"},
		"harmless list":           {"flags = [ # all\n  \"-C\",\n]\n", "flags = [ # all\n  \"-C\",\n]\n"},
		"long string":             {"token = \"\"\"\nhush\n\"\"\"\nb = 1\n", "b = 1\n"},
		"continued value":         {"password =\n  hush\nb = 1\n", "b = 1\n"},
		"YAML block":              {"tokens:\n  corp: hush\nb: 1\n", "b: 1\n"},
		"comment":                 {"# the key\n  b = 1\n", "  b = 1\n"},
		"user in an address":      {"url = \"https://oauth2accesstoken:hu@sh@a.test/simple\"\n", "url = \"https://a.test/simple\"\n"},
		"query in an address":     {"url = \"https://a.test/simple?s=hush\"\n", "url = \"https://a.test/simple\"\n"},
		"addresses in a list":     {"urls = [\"https://u:hush@a.test\",\n  \"https://b.test\"]\n", "urls = [\"https://a.test\",\n  \"https://b.test\"]\n"},
		"host with such a word":   {"url = \"https://monkey.test\"\n", "url = \"https://monkey.test\"\n"},
		"token in a path":         {"channels:\n  - https://a.test/t/hush/b\n  - c\n", "channels:\n  - c\n"},
		"proxy":                   {"[global]\nproxy = http://u:hush@a.test\n", "[global]\n"},
		"variables":               {"[env]\nA = \"\"\"\n[hush]\n\"\"\"\n[tools]\nb = 1\n", "[tools]\nb = 1\n"},
	} {
		t.Run(name, func(t *testing.T) { Equal(t, withoutCredentials(row.text), row.want) })
	}
}
