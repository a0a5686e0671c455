//go:build linux

package e2e

import (
	encoding "encoding/binary"
	"hash/crc32"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// forever sends an event until the client hangs up.
func forever(event func(n int) string) Reply {
	return func(w http.ResponseWriter, _ *Request) {
		for n, err := 0, error(nil); err == nil; n++ {
			_, err = io.WriteString(w, event(n))
		}
	}
}

// hugePicture is the head of a PNG with 60,000 pixels on each side.
func hugePicture() string {
	header := []byte("IHDR\x00\x00\xea\x60\x00\x00\xea\x60\x08\x06\x00\x00\x00")
	return "\x89PNG\r\n\x1a\n\x00\x00\x00\x0d" + string(encoding.BigEndian.AppendUint32(header, crc32.ChecksumIEEE(header)))
}

func TestInputsPastTheLimitsAreRefusedUnderAMemoryCap(t *testing.T) {
	deep := strings.Repeat("[", 4_000_000)
	megabyte := strings.Repeat("x", 1<<20)
	text := Deltas(Text(megabyte))
	const allowLoops = `{"loopBreaker":{"enabled":false}}`
	for _, c := range []struct {
		name, file, content, args, want string
		reply                           Reply
		// goesOn says that only this input is lost, and pith succeeds.
		goesOn bool
	}{
		{name: "large settings", file: "~/.pith/settings.json", args: "-p hi", want: "settings.json is over the limit of 4 MiB"},
		{name: "deep settings", file: "~/.pith/settings.json", content: `{"a":` + deep, args: "-p hi", want: "settings.json:1:205: this is nested over the limit of 200 levels"},
		{name: "deep YAML", file: "~/.pith/envs/e/env.yaml", content: "rules: " + deep, args: "env show e", want: "exceeded max depth of 10000"},
		{name: "large instructions", file: "AGENTS.md", args: "-p hi", want: "AGENTS.md is over the limit of 4 MiB", goesOn: true},
		{name: "front matter", file: "~/.pith/prompts/p.md", content: "---\n" + strings.Repeat("a: [b]\n", 500_000) + "---\nx", args: "-p hi", want: "front matter is over the limit of 64 KB", goesOn: true},
		{name: "key command", file: "~/.pith/auth.json", content: `{"local":{"type":"api_key","key":"!yes"}}`, args: "-p hi", want: "printed over the limit of 1 MB"},
		{name: "standard input", args: "-p hi </dev/zero", want: "over the limit of 64 MB"},
		{name: "attachment", file: "big", args: "-p @big hi", want: "over the limit of 64 MB"},
		{name: "picture", file: "a.png", content: hugePicture(), args: "-p @a.png hi", want: "60000x60000"},
		{name: "RPC", args: "--mode rpc < <(cat /dev/zero)", want: "longer than the limit of 256 MB"},
		{name: "deep RPC", file: "in", content: `{"type":"prompt","a":` + deep + "\n", args: "--mode rpc <in", want: `"success":false`, goesOn: true},
		{name: "deep ACP", file: "in", content: `{"a":` + deep + "\n", args: "acp <in", want: "max depth", goesOn: true},
		{name: "deep state", file: "~/.claude.json", content: `{"a":` + deep, args: "-p hi", want: "cannot be read as JSON", goesOn: true},
		{name: "ACP", args: "acp </dev/zero", want: "over the limit of 10 MB"},
		{name: "MCP", file: "~/.pith/mcp.json", content: `{"mcpServers":{"s":{"command":"cat","args":["/dev/zero"]}}}`, args: "mcp list", want: "a message of more than 64"},
		{name: "deep event", reply: Raw("data: {\"a\":" + deep + "\n\n"), args: "-p hi", want: "before the reply was complete; retry 1", goesOn: true},
		{name: "deep MCP", file: "~/.pith/mcp.json", content: `{"mcpServers":{"s":{"command":"sh","args":["-c","printf '{\"a\":'; head -c 4000000 /dev/zero | tr '\\0' '['; echo"]}}}`, args: "mcp list", want: "log:\n    [[[["},
		{name: "answer", args: "auth login --api-key openai </dev/zero", want: "the answer is over the limit of 64 KB"},
		{name: "event", reply: forever(func(int) string { return "data: " + megabyte }), args: "-p hi", want: "an event of over 64 MB"},
		{name: "stream", file: "~/.pith/settings.json", content: allowLoops, reply: forever(func(int) string { return text }), args: "-p hi", want: "the reply is over the limit of 256 MB"},
		{name: "stream of no JSON", reply: forever(func(int) string { return "data: " + megabyte + "\n\n" }), args: "-p hi", want: "the reply is over the limit of 256 MB"},
		{name: "calls", file: "~/.pith/settings.json", content: allowLoops, reply: forever(func(n int) string { return Deltas(Call(n, "ls", "{}")) }), args: "-p hi", want: "10000 blocks"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t)
			w.model.Always(Say("ok"))
			if c.reply != nil {
				w.model.Then(c.reply)
			}
			if c.file != "" {
				w.write(c.file, c.content)
				if c.content == "" {
					NoError(t, os.Truncate(w.path(c.file), 8<<30))
				}
			}
			o := w.capped(c.args)
			Contains(t, o.stderr+o.stdout, c.want)
			Equal(t, o.code == 0, c.goesOn)
		})
	}
	t.Run("arguments", func(t *testing.T) {
		w := newWorld(t, Use("read", `{"a":`+deep[:9998]+strings.Repeat("]", 9998)+`}`), Say("ok"))
		Equal(t, w.capped("-p hi").stdout, "ok\n")
		Contains(t, w.model.Last().Latest(), "nested over the limit of 200 levels")
	})
	t.Run("session line", func(t *testing.T) {
		w := newWorld(t, Say("first"), Say("ok"))
		w.pith("one")
		w.succeed(w.command("sh", "-c", `printf '{"type":"message","id":"x","data":"' >>"$0"; truncate -s 300M "$0"; echo '"}' >>"$0"`, w.session()))
		Contains(t, w.capped("-c two").stderr, "line 7 is over the limit of 256 MB")
		Equal(t, w.model.Last().Chat(), "user: one\nassistant: first\nuser: two\n")
	})
	t.Run("deep session line", func(t *testing.T) {
		w := newWorld(t, Say("first"), Say("ok"))
		w.pith("one")
		NoError(t, os.WriteFile(w.session(), []byte(ReadFile(t, w.session())+`{"a":`+deep+"}\n"), 0o600))
		Contains(t, w.capped("-c two").stderr, "line 7 is damaged")
		Equal(t, w.model.Last().Chat(), "user: one\nassistant: first\nuser: two\n")
	})
	t.Run("deep TOML", func(t *testing.T) {
		w := emptyWorld(t).withEnvironment("e", "agent: {name: codex, command: ['true']}").with("~/.codex/config.toml", "a = "+deep)
		Contains(t, w.capped("env up e").stderr, "over the limit of 10000 brackets")
	})
	t.Run("script", func(t *testing.T) {
		w := newWorld(t).with("~/.claude/commands/deep.md", "!`"+strings.Repeat("(", 4_000_000)+"`")
		Contains(t, w.capped("-p /deep").stderr, "/deep is not used")
	})
}

// capped runs pith with at most 2 GiB of data. The arguments are for bash.
func (w *world) capped(args string) outcome {
	o := w.finish(w.command("bash", "-c", `ulimit -d 2097152 && exec "$0" `+args, binary))
	if o.code != 0 && o.code != 1 {
		w.t.Fatalf("pith crashed with %d:\n%.600s", o.code, o.stderr)
	}
	return o
}
