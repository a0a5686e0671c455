package agent

import (
	"testing"

	"github.com/pith/pith/llm"
)

func TestWhichResultsAreTheSame(t *testing.T) {
	for name, c := range map[string]struct {
		command, a, b string
		exitsZero     bool
		progress      bool
	}{
		"go test":            {a: "FAIL\tx\t0.036s", b: "FAIL\tx\t1.2s"},
		"behind a pipe":      {a: "FAIL\tx\t0.036s", b: "FAIL\tx\t0.041s", exitsZero: true},
		"a passing test":     {a: "ok  \tx\t0.036s", b: "ok  \tx\t0.041s", exitsZero: true},
		"pytest":             {a: "===== 1 failed in 9.12s =====", b: "==== 1 failed in 10.50s ===="},
		"jest":               {a: "✕ adds (3 ms)\nTime: 0.5 s", b: "✕ adds (12 ms)\nTime: 1 s"},
		"node":               {a: "(node:412) x\n# duration_ms 41.5", b: "(node:977) x\n# duration_ms 39.25"},
		"minitest":           {a: "--seed 123\nin 0.001s, 990.1 runs/s", b: "--seed 45678\nin 0.002s, 500.5 runs/s"},
		"phpunit":            {a: "Time: 00:00.012", b: "Time: 00:00.015"},
		"the shell's time":   {a: "real\t0m0.003s", b: "real\t1m2.104s"},
		"microseconds":       {a: "after 35µs", b: "after 1.2ms"},
		"a timestamp":        {a: "2026-01-31T23:59:59.123Z boom", b: "2026-02-01T00:00:03.9Z boom"},
		"Go's log":           {a: "2026/01/31 10:00:01 boom", b: "2026/01/31 10:00:07 boom"},
		"a Unix time":        {a: "at 1767225600", b: "at 1767225609"},
		"a panic":            {a: "goroutine 7 [running]:\nf(0xc000012345)", b: "goroutine 19 [running]:\nf(0xc0000a6000)"},
		"a Java object":      {a: "was Foo@1b6d3586", b: "was Foo@4554617c"},
		"a process id":       {a: "pid=311 died", b: "pid=4012 died"},
		"a crash":            {a: "line 1:  311 Segmentation fault", b: "line 1: 4012 Segmentation fault"},
		"a sanitizer":        {a: "==311==ERROR", b: "==4012==ERROR"},
		"a port":             {a: "dial 127.0.0.1:41234", b: "dial 127.0.0.1:39001"},
		"a temporary path":   {a: "open /tmp/tmp.aBcDeF/x: no", b: "open /tmp/tmp.zYxWvU/x: no"},
		"under another root": {a: "/scratch/TestA123456789/001", b: "/scratch/TestA987654/001"},
		"a UUID":             {a: "id 123e4567-e89b-12d3-a456-426614174000", b: "id 00112233-4455-6677-8899-aabbccddeeff"},
		"another order":      {a: "FAIL a\nFAIL b", b: "FAIL b\nFAIL a"},

		"fewer failures":  {a: "3 failed in 0.1s", b: "2 failed in 0.2s", progress: true},
		"another line":    {a: "a.go:12:10: bad", b: "a.go:14:10: bad", progress: true},
		"another value":   {a: "got 0x1f, 3 more", b: "got 0x2f, 3 more", progress: true},
		"a percentage":    {a: "41% after 3s", b: "57% after 6s", progress: true},
		"a step":          {a: "[12/80] 3s", b: "[13/80] 6s", progress: true},
		"a job's age":     {a: "job Running 41s", b: "job Running 55s", exitsZero: true, progress: true},
		"a wait":          {a: "1 failed\nThe wait has lasted 2m, and task t1 is still running.", b: "1 failed\nThe wait has lasted 4m, and task t1 is still running.", exitsZero: true, progress: true},
		"a poll's outage": {command: "sleep 5; curl x", a: "Failed to connect after 1 ms", b: "Failed to connect after 2 ms", progress: true},
	} {
		t.Run(name, func(t *testing.T) {
			call := llm.Block{Name: "bash", Arguments: []byte(`{"command":"` + c.command + `"}`)}
			a := comparableText(call, &llm.Message{Content: llm.Content{llm.Text(c.a)}, IsError: !c.exitsZero})
			b := comparableText(call, &llm.Message{Content: llm.Content{llm.Text(c.b)}, IsError: !c.exitsZero})
			if (a != b) != c.progress {
				t.Errorf("the results are compared as %q and %q", a, b)
			}
		})
	}
}
