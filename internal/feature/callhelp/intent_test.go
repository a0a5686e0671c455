package callhelp

import (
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
			"1. Update the version\n2. Run the tests",
			"<file name=\"a.py\">x = 1</file>\nRewrite this with a loop",
		},
		question: {
			"What does parse.go do?",
			"How do I add a flag to cli.py, and update the help?",
			"Explain how to fix the bug in a.py",
			"Is the port in config.json right?",
			"Should stats.py return 0 for an empty list?",
			"Review main.go and list what I should change",
			"Fix the bug in your head, but don't change anything yet.",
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
