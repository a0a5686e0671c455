//go:build linux

package e2e

import (
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestARedactedExportKeepsTheWorkAndLosesTheSecrets(t *testing.T) {
	t.Parallel()
	token := "ghp" + "_" + strings.Repeat("a1B2", 9)
	secrets := list(token, "hunter-two", "s3cr3tpw", "MIIEvQ1BADANBgkq", "from-my-shell-42", "my-own-key-0123456789", "ann@example.org")
	file := "GITHUB=" + token + "\nDB_PASSWORD=hunter-two\nOTHER_PASSWORD=message\nurl: postgres://app:s3cr3tpw@db/x\n" +
		"-----BEGIN PRIVATE KEY-----\nMIIEvQ1BADANBgkq\n-----END PRIVATE KEY-----\ntoken = os.Getenv(name1)\ngit@example.org:x/y\n"
	w := newWorld(t, Use("read", `{"path":"conf"}`), Say("Log in with hunter-two."), Say("Again."))
	w.dir = w.path("~/project")
	w.with("conf", file).with("dot.gif", dotGIF)
	w.pith("-p", "@dot.gif", "I am ann@example.org in "+w.home+"/src, with from-my-shell-42 and my-own-key-0123456789")
	// The session has these two unmasked, since pith learns of them only now.
	w.write("~/.pith/auth.json", `{"other":{"type":"api_key","key":"my-own-key-0123456789"}}`)
	w.env = append(w.env, "DEPLOY_TOKEN=from-my-shell-42")
	before := ReadFile(t, w.session())
	for _, name := range list("shared.jsonl", "shared.html") {
		Contains(t, w.pith("--export", w.session(), "--redact", name).stderr, "Redacted 7 secrets")
		shared := w.read(name)
		for _, secret := range append(secrets, w.home, "image/png") {
			Contains(t, before, secret)
			Lacks(t, shared, secret)
		}
		for _, kept := range list("Log in with [redacted ", "~/src", "os.Getenv(name1)", "git@example.org", "[image removed]") {
			Contains(t, shared, kept)
		}
	}
	Equal(t, ReadFile(t, w.session()), before)
	Equal(t, w.pith("--fork", "shared.jsonl", "-p", "Go on").stderr, "")
	Contains(t, string(w.model.Last().Body), "Log in with [redacted ")
	w.fails("file exists", "--export", "--redact", "shared.jsonl", "conf")
	p := w.start("--mode", "rpc", "--session", "shared.jsonl")
	p.refuses("prompt", `"message":"/export a.html --redcat"`, "usage")
	Contains(t, p.does("/export a.html --redact"), "a.html. Redacted")
	w.fails("--redact needs --export", "--redact", "-p", "hi")
}
