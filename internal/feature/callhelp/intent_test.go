package callhelp

import (
	"slices"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestIntent(t *testing.T) {
	for want, requests := range map[intent][]string{
		change: {
			"Fix the typo in README.md",
			"please rename calc to total",
			"Could you add a --verbose flag to cli.py?",
			"The logs are too noisy. Set the log level to warning.",
			"In deploy.yaml, scale the worker to 4 replicas.",
			"`average([])` in stats.py crashes. It should return 0.",
			"Create a .gitignore for Python",
			"We only show 2 pages. Fix page_count in paging.py.",
			"Make the failing test pass",
			"In shipping.py rename LIMIT to MINIMUM",
			"Please fill in the TODO in series.py",
			"Why does it crash? Find out and fix it.",
			"Read a.go and remove the dead code. Do NOT touch sql.go.",
			"Rename x to y, and don't change anything else.",
			"Fix a.py, but do not modify the file sql.go",
			"Fix a.py. Don't change anything in tests/",
			"Fix the import, and don't change files outside src",
			"1. Update the version\n2. Run the tests",
			"<file name=\"a.py\">x = 1</file>\nRewrite this with a loop",
		},
		question: {
			"What does parse.go do?",
			"Can I delete old.py?",
			"How do I add a flag to cli.py, and update the help?",
			"Explain how to fix the bug in a.py",
			"Is the port in config.json right?",
			"Should stats.py return 0 for an empty list?",
			"Review main.go and list what I should change",
			"Fix the bug in your head, but don't change anything yet.",
			"Fix it on paper. Don't change anything in the repo.",
			"Update me on a.go; just tell me what it does",
		},
		unclear: {
			"hi",
			"Add 2 and 3",
			"Write a haiku about autumn",
			"Write a function that reverses a string",
			"Make sure that the tests in a.go are fine",
			"Use the read tool on a.txt",
			"Run the tests",
			"Here is a log:\n```\nfix the file a.go\n```",
			"Corrige el error en a.py",
		},
	} {
		for _, request := range requests {
			t.Run(request, func(t *testing.T) { Equal(t, intentOf(request), want) })
		}
	}
}

func TestAnnouncesAction(t *testing.T) {
	for reply, want := range map[string]bool{
		"Let me now edit the file:":                               true,
		"The bug is in parse. I'll fix it now.":                   true,
		"Now I’m going to run the tests...":                       true,
		"I found it.\n\nFirst, I will start by reading a.go":      true,
		"Let me edit it for the case when the list is empty:":     true,
		"Let me take a look at the file.":                         true,
		"Let me try a different approach:":                        true,
		"I'll correct that.":                                      true,
		"Let me know which you want:":                             false,
		"I fixed it. Let me know if you need more.":               false,
		"I'll update the docs too if you want.":                   false,
		"Shall I go on? I'll run the tests once you agree.":       false,
		"Let me check: 2 + 2 is 4. That is the answer.":           false,
		"I'll write the function:\n```go\nfunc f() {}\n```":       false,
		"I will be brief.":                                        false,
		"Understood, I'll use tabs from now on.":                  false,
		"The comment says:\n```\n// I'll fix it\n```\nThat's all": false,
		"": false,
	} {
		t.Run(reply, func(t *testing.T) { Equal(t, announcesAction(reply), want) })
	}
}

func TestWhichFilesARequestProtects(t *testing.T) {
	for request, want := range map[string]string{
		"Fix a.py, do NOT touch b.py or lib/c.py":           "b.py lib/c.py",
		"Fix a.py without changing b.py, c.py and d.py":     "b.py lib/c.py",
		"Fix a.py. Keep b.py unchanged":                     "b.py",
		"Fix a.py; b.py must not change":                    "b.py",
		"Fix a.py, and don't touch the b.py file":           "b.py",
		"Fix a.py. Don't change anything in lib/":           "lib/c.py",
		"Don't touch b.py, a.py has the bug":                "b.py",
		"Don't touch b.py. a.py crashes":                    "b.py",
		"Fix a.py, but don't change the signatures in a.py": "",
		"a.py does not handle empty lists":                  "",
		"Fix a.py, b.py must not change":                    "b.py",
	} {
		t.Run(request, func(t *testing.T) {
			r := readRequest(request)
			protected := slices.DeleteFunc([]string{"a.py", "b.py", "lib/c.py"}, func(name string) bool { return !r.protects(name) })
			Equal(t, strings.Join(protected, " "), want)
		})
	}
}

func TestOnlyAPlainOrderNamesFilesForACommand(t *testing.T) {
	for request, want := range map[string]string{
		"Delete old.py": "delete old.py",
		"Could you remove the file a.py and b.py?":        "remove a.py b.py",
		"Delete old.py, it is unused":                     "delete old.py",
		"Delete old.py. main.py should stop importing it": "delete old.py",
		"move roadmap.md into a new docs folder":          "move roadmap.md",
		"Remove secrets.txt from git":                     "remove",
		"Remove the README.md link":                       "remove",
		"Delete the folder of old builds":                 "delete",
		"Remove the README.md link from index.html":       "",
		"Remove debug.log from .gitignore":                "",
		"Fix a.py, but don't delete b.py":                 "",
		"Don't delete b.py":                               "",
	} {
		t.Run(request, func(t *testing.T) {
			got := ""
			if c := commandIn(request); c != nil {
				got = strings.Join(append([]string{c.verb}, c.files...), " ")
			}
			Equal(t, got, want)
		})
	}
}

func TestNoCommandIsForcedOnAPathThatAShellWouldInterpret(t *testing.T) {
	for _, name := range []string{"my docs/old.py", "[id]/old.py", "$(date)/old.py", "-f/old.py"} {
		_, ok := commandIn("Delete old.py").tool([]string{name})
		Equal(t, ok, false)
	}
}

func TestAnExcerptKeepsWhatBelongsToIt(t *testing.T) {
	const old = "def f():\n    return 1\n"
	for name, c := range map[string]struct{ old, text string }{
		"its own end": {"a = 1\nb = 2\nprint(a + b)\n", "a = 1\nc = 3\nd = 4\n\nb = 2\nprint(a + b)\n"},
		"a helper":    {old, "def f():\n    return helper()\n\ndef helper():\n    return 2\n"},
	} {
		t.Run(name, func(t *testing.T) { Equal(t, withoutSurroundings(c.old, c.text, false), c.text) })
	}
	t.Run("its depth", func(t *testing.T) {
		const method = "  f() {\n    if (a) {\n      b()\n    }\n  }\n"
		Equal(t, withOldDepth(method, "f() {\n  if (a) {\n    c()\n  }\n}\n"), strings.Replace(method, "b()", "c()", 1))
	})
}
