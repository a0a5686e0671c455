package yamlfile

import (
	"slices"
	"strings"
	"testing"
)

type service struct {
	name, mode string
	enabled    bool
	tags       []string
}

// readService reads a file in the way that the package's callers do.
func readService(text string) (service, error) {
	file, err := Parse("s.yaml", text)
	if err != nil {
		return service{}, err
	}
	field := file.Root().Fields("name", "mode", "enabled", "tags")
	s := service{
		name:    field("name").Text(),
		mode:    field("mode").OneOf("fast", "safe"),
		enabled: field("enabled").Bool(true),
		tags:    field("tags").Texts(),
	}
	return s, file.Err()
}

func TestValuesAreReadAsWritten(t *testing.T) {
	s, err := readService("name: &n 1.10\nmode: safe\nenabled: Off\ntags: [a, *n]\n")
	if err != nil {
		t.Fatal(err)
	}
	if s.name != "1.10" || s.mode != "safe" || s.enabled || !slices.Equal(s.tags, []string{"a", "1.10"}) {
		t.Errorf("got %+v", s)
	}
}

func TestAnEmptyFileGivesTheDefaults(t *testing.T) {
	s, err := readService("# nothing yet\n")
	if err != nil || !s.enabled {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestAnErrorNamesTheLineAndTheKey(t *testing.T) {
	tests := []struct{ name, text, want string }{
		{"misspelt key", "name: a\nenabld: no\n", "s.yaml:2: enabld is unknown; did you mean enabled?"},
		{"unknown key", "colour: red\n", "s.yaml:1: colour is unknown; the keys are name, mode, enabled, tags"},
		{"repeated key", "name: a\nname: b\n", "s.yaml:2: name stands twice"},
		{"wrong choice", "mode: slow\n", `s.yaml:1: mode must be one of fast, safe, not "slow"`},
		{"wrong boolean", "enabled: maybe\n", `s.yaml:1: enabled must be true or false, not "maybe"`},
		{"wrong element", "tags:\n- a\n- [b]\n", "s.yaml:3: tags[1] must be text; put it in quotes"},
		{"list at the top", "- a\n", "s.yaml:1: the file must be a mapping"},
		{"second document", "name: a\n---\nname: b\n", "s.yaml:2: a second document starts here"},
		{"tab", "tags:\n\t- a\n", "line 2 is indented with a tab"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			_, err := readService(test.text)
			if err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want %s", err, test.want)
			}
		})
	}
}

func TestAnAliasOfItselfStopsAtTheLimit(t *testing.T) {
	file, err := Parse("s.yaml", "&loop [*loop]\n")
	if err != nil {
		t.Fatal(err)
	}
	for value := file.Root(); value.IsSet(); {
		value = value.Elements()[0]
		value.key = "" // The key would otherwise grow with every level.
	}
	if err := file.Err(); err == nil || !strings.Contains(err.Error(), "past the limit") {
		t.Errorf("got %v", err)
	}
}
