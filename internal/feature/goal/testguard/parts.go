package testguard

import (
	"encoding/json"
	"path"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/textfile"
)

var (
	aboutTests = lazyRegexp(`(?i)test|skip|exclude|ignore|surefire|harness|enabled|onlyIf|lint|coverage|tox|mypy|ruff|flake8`)
	dependency = lazyRegexp(`(?i)dependenc|requires|Implementation\b|<(scope|artifactId|groupId)>|PackageReference`)
	// sectionStart leaves out a line of a list that starts with another list.
	sectionStart = lazyRegexp(`^(\[|\s+\[+[\w.:-]+\]+\s*(#.*)?\s*$)`)
	// inlineStart matches the line from which a Rust file holds tests.
	inlineStart = lazyRegexp(`(?m)^#\[cfg\(test\)\]\s*(#\[.*\]\s*)*(pub )?mod\b`)
)

// guardedPart returns the part of a file in which a change could weaken the check.
func guardedPart(name string, r role, content string) string {
	content = strings.TrimPrefix(content, "\uFEFF")
	switch {
	case r == inlineTests:
		_, tests := cutInlineTests(content)
		return tests
	case r != manifest:
		return content
	case path.Ext(name) == ".json":
		return testKeys(content)
	case path.Ext(name) == ".toml", path.Ext(name) == ".cfg":
		return testSections(content)
	}
	return testLines(content)
}

func cutInlineTests(content string) (code, tests string) {
	found := inlineStart().FindStringIndex(content)
	if found == nil {
		return content, ""
	}
	return content[:found[0]], content[found[0]:]
}

// testKeys returns the scripts and the settings of test runners in a package.json or its like.
func testKeys(content string) string {
	var fields map[string]json.RawMessage
	if jsonio.Unmarshal([]byte(content), &fields) != nil {
		return content
	}
	var b strings.Builder
	for _, key := range []string{"scripts", "tasks", "test", "workspaces", "jest", "mocha", "ava", "tap", "c8", "nyc", "eslintConfig"} {
		if value, ok := fields[key]; ok {
			b.WriteString(key + strings.Join(strings.Fields(string(value)), ""))
		}
	}
	return b.String()
}

// testSections returns the sections of a TOML or INI file that are about tests, and such lines of the others.
func testSections(content string) string {
	var b strings.Builder
	section := ""
	for line := range strings.Lines(textfile.UnixLines(content)) {
		if sectionStart().MatchString(line) {
			section = strings.TrimSpace(line)
		}
		key, _, isSetting := strings.Cut(line, "=")
		switch {
		case dependency().MatchString(section), strings.TrimSpace(line) == "":
		case aboutTests().MatchString(section), strings.HasPrefix(section, "[workspace"):
			b.WriteString(line)
		case isSetting && !strings.Contains(key, `"`) && aboutTests().MatchString(key):
			b.WriteString(line)
		}
	}
	return b.String()
}

// testLines returns the lines of a build file that speak of tests.
func testLines(content string) string {
	var b strings.Builder
	for line := range strings.Lines(content) {
		if aboutTests().MatchString(line) && !dependency().MatchString(line) {
			b.WriteString(strings.TrimSpace(line) + "\n")
		}
	}
	return b.String()
}
