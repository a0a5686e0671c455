package provider_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/provider"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

// session is a whole session on the stand-in, with a file "a" to read.
func (c *cloud) session() *pith.Session {
	dir := c.t.TempDir()
	NoError(c.t, os.WriteFile(filepath.Join(dir, "a"), []byte(strings.Repeat("A line of text.\n", 500)), 0o600))
	client, err := provider.New(c.api, c.endpoint())
	NoError(c.t, err)
	session, err := pith.New(c.t.Context(), pith.Options{
		Model: c.describe(), Provider: client, Thinking: llm.ThinkingHigh,
		Sandbox: sandbox.NewHost(sandbox.HostOptions{Dir: dir}), Tools: []tool.Tool{tool.Read(tool.ReadOptions{})},
	})
	NoError(c.t, err)
	c.t.Cleanup(func() { _ = session.Close() })
	return session
}

func prompt(t *testing.T, session *pith.Session, text string) {
	t.Helper()
	_, err := session.Prompt(t.Context(), text)
	NoError(t, err)
}

var readA = turn{thinking: "I must read.", calls: []string{`{"path":"a"}`}}

func TestCloudIsNotWarmed(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *format) {
		c := startCloud(t, f)
		session := c.session()
		_, err := session.Warm(t.Context(), nil)
		NoError(t, err)
		Equal(t, len(c.all()), 0)
	})
}

func TestSessionIsCompactedWhereverTheCutFalls(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *format) {
		for keep := range 6 {
			c := startCloud(t, f, readA, done, readA, done, turn{thinking: "In short.", text: "The summary."}, done)
			session := c.session()
			prompt(t, session, "One")
			prompt(t, session, "Two")
			_, err := session.Compact(t.Context(), pith.CompactOptions{KeepMessages: &keep})
			NoError(t, err)
			prompt(t, session, "Three")
			Contains(t, c.last().prompt(), "The summary.")
			Lacks(t, c.last().prompt(), ": One\n")
			Equal(t, len(c.all()), 6)
		}
	})
}

func TestOverflowInMidTurnIsCompactedAndAskedAgain(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *format) {
		c := startCloud(t, f, readA, done, readA, turn{fail: f.overflow}, turn{text: "The summary."}, done)
		session := c.session()
		prompt(t, session, "One")
		prompt(t, session, "Two")
		Contains(t, c.last().prompt(), "The summary.")
		Equal(t, len(c.all()), 6)
	})
}

func TestReplyThatCannotBeContinuedIsAskedForAfresh(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *format) {
		c := startCloud(t, f, readA, turn{thinking: "Well.", text: "Half of"}, done, done)
		session := c.session()
		prompt(t, session, "One")
		run, err := session.Continue(t.Context())
		NoError(t, err)
		_, err = run.Wait()
		NoError(t, err)
		Equal(t, c.last().prompt(), c.all()[1].prompt())
		prompt(t, session, "Two")
		Lacks(t, c.last().prompt(), "Half of")
		extends(t, c.all()...)
	})
}
