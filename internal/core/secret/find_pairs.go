package secret

import (
	"regexp"
	"strings"
	"sync"
)

// valueField is what leads from a name to its value where the two are fields of their own.
var valueField = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[\\"']*,?\s+(?:[+-]\s+)?|[\\"']+,)[\\"']*(?:Parameter)?[Vv]alue[\\"']* *[:=] *|` +
		`^</(?:name|key)>\s*<(?:value|string)>|^["']>|^["'] *\{\s*(?:(?:type|description|sensitive) *=.*\s*)*default *= *`)
})

// findPairedValue finds the value of a name that is itself a value, as in Kubernetes' "name" and "value", or in XML.
// The name ends at end. It returns how much it has read, which is nothing if there is no such pair.
func (f *finder) findPairedValue(a assignment, end int) int {
	field := strings.TrimRight(nearEnd(a.before), "-._abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
	field = strings.ToLower(strings.TrimRight(field, `\"' :=>`))
	if !hasAnySuffix(field, "name", "key", "variable") {
		return 0
	}
	gap := valueField().FindString(f.text[end:min(len(f.text), end+longestGap)])
	if gap == "" {
		f.findEarlierValue(a)
		return 0
	}
	start := end + len(gap)
	value, offset, isQuoted := readQuoted(f.text[start:])
	if !isQuoted {
		length := span(f.text[start:], func(c byte) bool { return c > ' ' && c != '<' && c != ',' })
		value = f.text[start : start+length]
		if strings.Contains(nearEnd(a.before), "{") && !strings.Contains(value, "{") {
			value = strings.TrimRight(value, "}]")
		}
	}
	value, _, _ = strings.Cut(value, "\n")
	isLabel := strings.HasSuffix(gap, ">") && !strings.HasPrefix(gap, "<") && isPlainWords(value)
	if !isLabel && isSecret(a.name, a.kind, value, quoted) {
		f.add(a.start, start+offset, len(value))
	}
	return len(gap) + offset + len(value)
}

// findEarlierValue finds the value of a pair in YAML that has its "value" in the line before its "name".
func (f *finder) findEarlierValue(a assignment) {
	const field = "- value: "
	if strings.Trim(nearEnd(a.before), ` "'`) != "name:" {
		return
	}
	above := f.text[:a.start-len(a.before)]
	earlier := strings.TrimSpace(nearEnd(above))
	line := earlier[strings.LastIndexByte(earlier, '\n')+1:]
	value, found := strings.CutPrefix(strings.TrimSpace(line), field)
	value = strings.Trim(value, `"'`)
	if found && isSecret(a.name, a.kind, value, quoted) {
		start := strings.LastIndex(above, value)
		f.add(start, start, len(value))
	}
}

// findBlockValue finds the value in the line after YAML's "password: |", which ends at lineEnd.
func (f *finder) findBlockValue(a assignment, lineEnd int) {
	start := lineEnd + span(f.text[lineEnd:], func(c byte) bool { return c <= ' ' })
	value := f.text[start : start+span(f.text[start:], func(c byte) bool { return c >= ' ' })]
	if !strings.HasPrefix(value, "-----") && isSecret(a.name, a.kind, value, alone) {
		f.add(a.start, start, len(value))
	}
}
