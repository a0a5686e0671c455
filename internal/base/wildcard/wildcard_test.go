package wildcard

import "testing"

func TestMatch(t *testing.T) {
	tests := []struct {
		name, pattern, text string
		want                bool
	}{
		{"a star crosses slashes", "*coder*", "local/qwen/coder-7b", true},
		{"a question mark matches a slash", "a?b", "a/b", true},
		{"a slash matches itself", "local/*", "local/qwen", true},
		{"the whole name must match", "read", "read_file", false},
		{"case matters", "Read*", "read_file", false},
		{"a class matches one of its characters", "gpt-[45]", "gpt-5", true},
		{"a name with brackets matches itself", "opus[1m]", "opus[1m]", true},
		{"a malformed pattern matches itself", "a[", "a[", true},
		{"a malformed pattern matches nothing else", "*[", "a[", false},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			if got := Match(test.pattern, test.text); got != test.want {
				t.Errorf("Match(%q, %q) = %v, want %v", test.pattern, test.text, got, test.want)
			}
		})
	}
}
