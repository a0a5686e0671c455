package spelling

import "testing"

func TestNearest(t *testing.T) {
	known := []string{"models", "model", "defaultTools", "retry.maxRetries"}
	tests := []struct{ name, typed, want string }{
		{"a missing letter", "defaultTols", "defaultTools"},
		{"another case", "DEFAULTTOOLS", "defaultTools"},
		{"the closer of two words", "modl", "model"},
		{"a key outside its section", "maxRetries", "retry.maxRetries"},
		{"a short part of a word", "max", ""},
		{"an unrelated word", "sandbox", ""},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			if got := Nearest(test.typed, known); got != test.want {
				t.Errorf("Nearest(%q) = %q, want %q", test.typed, got, test.want)
			}
		})
	}
}

func TestIsSlip(t *testing.T) {
	tests := []struct {
		name, typed, known string
		want               bool
	}{
		{"other separators and case", "Allowed_Tools", "allowed-tools", true},
		{"a missing letter", "comand", "command", true},
		{"an added letter", "commands", "command", true},
		{"a wrong letter", "commamd", "command", true},
		{"two swapped letters", "commadn", "command", true},
		{"two mistakes", "comamd", "command", false},
		{"a short word in another case", "ENV", "env", true},
		{"a short word with a wrong letter", "end", "env", false},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			if got := IsSlip(test.typed, test.known); got != test.want {
				t.Errorf("IsSlip(%q, %q) = %v, want %v", test.typed, test.known, got, test.want)
			}
		})
	}
}
