package testcommand

import (
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
)

func javaScript(p *project) string {
	var manifest struct {
		PackageManager any            `json:"packageManager"`
		Scripts        map[string]any `json:"scripts"`
	}
	if p.has("package.json") && jsonio.Unmarshal([]byte(p.text("package.json")), &manifest) != nil {
		return ""
	}
	declared, _ := manifest.PackageManager.(string)
	manager := packageManager(p, declared)
	script, _ := manifest.Scripts["test"].(string)
	denoConfig := p.first("deno.json", "deno.jsonc")
	switch {
	case runsSomething(script) && manager == "bun":
		return "bun run test" // "bun test" is Bun's own runner, and ignores the script.
	case runsSomething(script):
		return manager + " test"
	case hasDenoTask(p.text(denoConfig)):
		return "deno task test"
	case denoConfig != "":
		return "deno test"
	case manager == "bun" && hasJavaScriptTests(p):
		return "bun test"
	}
	return ""
}

// packageManager goes by the field packageManager of package.json, and else by the lock file.
func packageManager(p *project, declared string) string {
	for _, name := range []string{"npm", "pnpm", "yarn", "bun"} {
		if strings.HasPrefix(declared, name+"@") {
			return name
		}
	}
	switch {
	case p.has("pnpm-lock.yaml", "pnpm-workspace.yaml"):
		return "pnpm"
	case p.has("bun.lock", "bun.lockb", "bunfig.toml"):
		return "bun"
	case p.has("yarn.lock"):
		return "yarn"
	}
	return "npm"
}

// runsSomething is false for a script that only prints and exits, as the one that "npm init" writes does.
func runsSomething(script string) bool {
	for command := range strings.FieldsFuncSeq(withoutQuoted(script), func(r rune) bool { return strings.ContainsRune(";&|", r) }) {
		program, _, _ := strings.Cut(strings.TrimSpace(command), " ")
		switch program {
		case "", "echo", "exit", "true", "false", ":":
		default:
			return true
		}
	}
	return false
}

// withoutQuoted puts a letter in the place of each text in quotes.
func withoutQuoted(script string) string {
	var b strings.Builder
	for {
		at := strings.IndexAny(script, `"'`)
		if at < 0 {
			return b.String() + script
		}
		b.WriteString(script[:at] + "x")
		_, script, _ = strings.Cut(script[at+1:], script[at:at+1])
	}
}

// hasDenoTask searches the text, since the file may have comments. A "test" outside the tasks configures the runner.
func hasDenoTask(config string) bool {
	_, tasks, _ := strings.Cut(config, `"tasks"`)
	tasks, _, _ = strings.Cut(tasks, "}")
	return strings.Contains(tasks, `"test":`)
}

func hasJavaScriptTests(p *project) bool {
	for _, dir := range []string{".", "test", "tests", "src"} {
		if len(p.matching(dir, "*.test.[jt]s", "*.test.[jt]sx", "*.spec.[jt]s")) > 0 {
			return true
		}
	}
	return false
}
