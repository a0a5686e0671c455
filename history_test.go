package pith_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/provider"
	"github.com/pith/pith/sandbox"
	"github.com/pith/pith/tool"
)

// storedSession is a session whose history is in a file.
type storedSession struct {
	*pith.Session
	t       *testing.T
	model   *Script
	history *pith.History
	// changes holds the Text of each HistoryChanged event.
	changes []string
}

// newStoredSession starts a session with these replies to come, and a tool named "look".
func newStoredSession(t *testing.T, opts pith.Options, replies ...Reply) *storedSession {
	t.Helper()
	dir := t.TempDir()
	if opts.History == nil {
		history, err := pith.OpenHistory(filepath.Join(dir, "session.jsonl"), dir)
		NoError(t, err)
		opts.History = history
	}
	s := &storedSession{t: t, model: StartScript(t, replies...), history: opts.History}
	opts.Model = llm.Model{ID: "m"}
	opts.Provider = provider.ChatCompletions(provider.Endpoint{BaseURL: s.model.URL + "/v1"})
	opts.Sandbox = sandbox.NewHost(sandbox.HostOptions{Dir: dir, Env: []string{}})
	opts.Tools = append(opts.Tools, tool.Tool{
		Name: "look",
		Run:  func(context.Context, tool.Call) (tool.Result, error) { return tool.Text("seen"), nil },
	})
	opts.OnEvent = func(e llm.Event) {
		if e.Type == llm.HistoryChanged {
			s.Running() // This would never return if the session held its lock.
			s.changes = append(s.changes, e.Text)
		}
	}
	session, err := pith.New(t.Context(), opts)
	NoError(t, err)
	s.Session = session
	t.Cleanup(func() { NoError(t, errors.Join(session.Close(), s.history.Close())) })
	return s
}

// twoExchanges returns a session with the conversation "a|A|b|B".
func twoExchanges(t *testing.T, laterReplies ...Reply) *storedSession {
	t.Helper()
	s := newStoredSession(t, pith.Options{}, Say("A"), Say("B"))
	s.model.Then(laterReplies...)
	s.send("a")
	s.send("b")
	return s
}

func (s *storedSession) send(text string) {
	s.t.Helper()
	_, err := s.Prompt(s.t.Context(), text)
	NoError(s.t, err)
}

func (s *storedSession) id(index int) string { return s.Entries()[index].ID }

// expect checks the texts of the conversation, and the changes that were announced so far.
func (s *storedSession) expect(texts string, changes ...string) {
	s.t.Helper()
	Equal(s.t, entryTexts(s.Entries()), texts)
	Equal(s.t, strings.Join(s.changes, ","), strings.Join(changes, ","))
}

func (s *storedSession) file() string { return ReadFile(s.t, s.history.Path()) }

func (s *storedSession) lastLine() string {
	lines := strings.Split(strings.TrimSpace(s.file()), "\n")
	return lines[len(lines)-1]
}

func entryTexts(entries []pith.Entry) string {
	var texts []string
	for _, entry := range entries {
		texts = append(texts, entry.Message.Content.Text()+entry.Message.Summary)
	}
	return strings.Join(texts, "|")
}

func textMessage(role llm.Role, text string) *llm.Message {
	return &llm.Message{Role: role, Content: llm.Content{llm.Text(text)}}
}

func TestEditReachesTheModelAndTheFile(t *testing.T) {
	s := twoExchanges(t, Say("D"))
	NoError(t, s.Edit(
		pith.Entry{ID: s.id(0), Message: textMessage(llm.RoleUser, "edited")},
		pith.Entry{Message: textMessage(llm.RoleUser, "c")},
		pith.Entry{Message: textMessage(llm.RoleAssistant, "C")},
	))
	s.expect("edited|A|b|B|c|C", "edit")
	Contains(t, s.lastLine(), `"stopReason":"stop"`)
	s.send("d")
	Equal(t, s.model.Last().Chat(), "user: edited\nassistant: A\nuser: b\nassistant: B\nuser: c\nassistant: C\nuser: d\n")

	NoError(t, errors.Join(s.Close(), s.history.Close()))
	reopened, err := pith.OpenHistory(s.history.Path(), "")
	NoError(t, err)
	newStoredSession(t, pith.Options{History: reopened}).expect("edited|A|b|B|c|C|d|D")
}

func TestAnEditedReplyIsNotPaidForAgain(t *testing.T) {
	s := twoExchanges(t)
	reply := *s.Entries()[3].Message
	reply.Content = llm.Content{llm.Text("mine")}
	reply.Usage.Output = 7
	NoError(t, s.Edit(pith.Entry{ID: s.id(3), Message: &reply}))
	Equal(t, s.Entries()[3].Message.Usage, llm.Usage{})
}

func TestAnEditIsMasked(t *testing.T) {
	const key = "sk-0123456789abcdefghij"
	s := newStoredSession(t, pith.Options{Secrets: func() []string { return []string{key} }})
	NoError(t, s.Edit(pith.Entry{Message: textMessage(llm.RoleUser, "use "+key)}))
	Contains(t, s.file(), "use [secret ")
	Lacks(t, s.file(), key)
}

func TestAWrongChangeLeavesTheHistoryAlone(t *testing.T) {
	s := twoExchanges(t, Say("summary"))
	_, err := s.Compact(t.Context(), pith.CompactOptions{KeepMessages: new(2)})
	NoError(t, err)
	before := s.file()
	valid := pith.Entry{ID: s.id(1), Message: textMessage(llm.RoleUser, "x")}
	appendEntry := func(entry string) error {
		_, _, err := s.AppendEntry([]byte(entry))
		return err
	}
	_, _, forkErr := s.Fork("unknown", pith.ForkOptions{})

	tests := []struct {
		name string
		err  error
		want string
	}{
		{"edit of an unknown entry", s.Edit(valid, pith.Entry{ID: "unknown", Message: valid.Message}), "unknown"},
		{"edit without a message", s.Edit(valid, pith.Entry{ID: s.id(2)}), "empty"},
		{"edit to no text", s.Edit(pith.Entry{ID: s.id(1), Message: textMessage(llm.RoleUser, "")}), "empty"},
		{"edit without a role", s.Edit(pith.Entry{ID: s.id(1), Message: textMessage("", "x")}), "role"},
		{"edit of a compaction", s.Edit(pith.Entry{ID: s.id(0), Message: valid.Message}), "compaction"},
		{"delete of an unknown entry", s.Delete("unknown"), "unknown"},
		{"delete of a compaction", s.Delete(s.id(0)), "compaction"},
		{"unknown version", s.UseVersion(s.id(2), "unknown"), "no version"},
		{"version of an unknown entry", s.UseVersion("unknown", s.id(2)), "no version"},
		{"label of an unknown entry", s.SetLabel("unknown", "x"), "no entry"},
		{"fork from an unknown entry", forkErr, "no message"},
		{"data without a key", s.StoreData("", 1), "key"},
		{"entry that is no JSON", appendEntry(`{`), "cannot read"},
		{"entry of the session's own", appendEntry(`{"type":"model_change"}`), "model_change entry"},
		{"compaction without a summary", appendEntry(`{"type":"compaction"}`), "needs a summary"},
		{"message entry without a message", appendEntry(`{"type":"message"}`), "no message"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) { ErrorContains(t, test.err, test.want) })
	}
	s.expect("summary|b|B")
	Equal(t, s.file(), before)
}

func TestDeleteTakesTheResultsAlongAndRestoreBringsThemBack(t *testing.T) {
	s := newStoredSession(t, pith.Options{}, Use("look", "{}"), Say("A"))
	s.send("a")
	NoError(t, s.Delete(s.id(1)))
	s.expect("a|A", "delete")

	restored, err := s.Restore(5)
	NoError(t, err)
	Equal(t, len(restored), 1)
	s.expect("a||seen|A", "delete", "restore")

	restored, err = s.Restore(1)
	NoError(t, err)
	Equal(t, len(restored), 0)
	s.expect("a||seen|A", "delete", "restore")
}

func TestDeleteLastUndoesACompaction(t *testing.T) {
	s := twoExchanges(t, Say("summary"))
	_, err := s.Compact(t.Context(), pith.CompactOptions{KeepMessages: new(2)})
	NoError(t, err)
	deleted, err := s.DeleteLast(-1)
	NoError(t, err)
	Equal(t, len(deleted), 0)

	deleted, err = s.DeleteLast(2)
	NoError(t, err)
	Equal(t, strings.Join(deleted, ", "), "the compaction, the reply “B”")
	s.expect("a|A|b", "delete")
}

func TestAnEarlierVersionOfAReplyCanComeBack(t *testing.T) {
	s := twoExchanges(t, Say("B2"))
	run, err := s.Regenerate(t.Context())
	NoError(t, err)
	_, err = run.Wait()
	NoError(t, err)
	versions, current, err := s.Versions(s.id(3))
	NoError(t, err)
	Equal(t, entryTexts(versions), "B|B2")
	Equal(t, current, 1)

	NoError(t, s.UseVersion(s.id(3), versions[0].ID))
	s.expect("a|A|b|B", "version")
	versions, current, err = s.Versions(s.id(3))
	NoError(t, err)
	Equal(t, entryTexts(versions), "B|B2")
	Equal(t, current, 0)

	versions, _, err = s.Versions(s.id(2))
	NoError(t, err)
	Equal(t, len(versions), 0)
}

func TestTreeHasTheBranchThatWasLeftAndItsLabel(t *testing.T) {
	s := twoExchanges(t)
	entries := s.Entries()
	NoError(t, s.SetLabel(entries[3].ID, "first try"))
	NoError(t, s.SetLabel(entries[1].ID, "taken back"))
	NoError(t, s.SetLabel(entries[1].ID, ""))
	draft, err := s.MoveTo(t.Context(), entries[2].ID, pith.MoveOptions{})
	NoError(t, err)
	Equal(t, draft, "b")
	s.expect("a|A", "move")

	tree, err := s.Tree()
	NoError(t, err)
	nodes := map[string]pith.Node{}
	for _, node := range tree {
		nodes[node.ID] = node
	}
	left := nodes[entries[3].ID]
	Equal(t, left.Type, "message")
	Equal(t, left.ParentID, entries[2].ID)
	Equal(t, left.Message.Content.Text(), "B")
	Equal(t, left.Label, "first try")
	Equal(t, left.Active, false)
	Equal(t, nodes[entries[1].ID].Label, "")
	Equal(t, nodes[entries[1].ID].Active, true)
	Equal(t, tree[0].ParentID, "")
}

func TestAForkIsAFileOfItsOwnThatNamesItsParent(t *testing.T) {
	s := twoExchanges(t)
	before := s.file()
	folder := filepath.Join(t.TempDir(), "forks")
	history, draft, err := s.Fork(s.id(1), pith.ForkOptions{Folder: folder, Dir: "/elsewhere"})
	NoError(t, err)
	Equal(t, draft, "")
	Equal(t, filepath.Dir(history.Path()), folder)

	fork := newStoredSession(t, pith.Options{History: history}, Say("C"))
	fork.send("c")
	fork.expect("a|A|c|C")
	header, _, _ := strings.Cut(fork.file(), "\n")
	Equal(t, header, string(fork.HeaderJSON()))
	Contains(t, header, `"cwd":"/elsewhere"`, `"parentSession":`+JSON(s.history.Path()))
	Lacks(t, header, s.ID())
	Equal(t, s.file(), before)
}

func TestACloneWithoutAFolderStaysInMemory(t *testing.T) {
	s := twoExchanges(t)
	history, err := s.Clone(pith.ForkOptions{})
	NoError(t, err)
	Equal(t, history.Path(), "")
	clone := newStoredSession(t, pith.Options{History: history})
	clone.expect("a|A|b|B")
	Contains(t, string(clone.HeaderJSON()), `"cwd":`+JSON(s.Sandbox().Dir()))
}

func TestOpenHistoryReturnsNoHistoryWithAnError(t *testing.T) {
	path := filepath.Join(t.TempDir(), "notes.txt")
	NoError(t, os.WriteFile(path, []byte("no session\n"), 0o600))
	history, err := pith.OpenHistory(path, "/work")
	ErrorContains(t, err, "not a session")
	Equal(t, history, nil)
}

func TestDataBelongsToItsBranch(t *testing.T) {
	s := newStoredSession(t, pith.Options{}, Say("A"))
	var count int
	Equal(t, s.LoadData("count", &count), false)
	NoError(t, s.StoreData("count", 1))
	s.send("a")
	NoError(t, s.StoreData("count", 2))
	Contains(t, s.lastLine(), `"type":"custom"`, `"customType":"count","data":2}`)
	Equal(t, s.LoadData("count", &count), true)
	Equal(t, count, 2)
	Equal(t, s.LoadData("count", new(string)), false)

	_, err := s.MoveTo(t.Context(), s.id(0), pith.MoveOptions{})
	NoError(t, err)
	Equal(t, s.LoadData("count", &count), true)
	Equal(t, count, 1)
}

func TestAnExtensionHasItsDataDuringSetup(t *testing.T) {
	var loaded string
	setUp := func(_ context.Context, s *pith.Session) (pith.Hooks, error) {
		err := s.StoreData("greeting", "hello")
		s.LoadData("greeting", &loaded)
		return pith.Hooks{}, err
	}
	newStoredSession(t, pith.Options{Extensions: []pith.Extension{{Name: "greeter", Setup: setUp}}})
	Equal(t, loaded, "hello")
}

func TestSideUsageIsStoredUnlessItIsNothing(t *testing.T) {
	s := twoExchanges(t)
	before := s.file()
	NoError(t, s.RecordUsage(pith.SideUsage{Purpose: "hook"}))
	Equal(t, s.file(), before)

	NoError(t, s.RecordUsage(pith.SideUsage{
		Purpose: "subagent",
		Model:   llm.Model{Provider: "local", ID: "small"},
		Usage:   llm.Usage{Input: 3, CacheRead: 2, Output: 4},
		Since:   time.UnixMilli(1234),
	}))
	Contains(t, s.lastLine(), `"type":"usage"`, `"kind":"subagent","model":"small","since":1234,"provider":"local"`, `"totalTokens":9`)
	s.expect("a|A|b|B")
}

func TestAppendEntryTakesPisFormat(t *testing.T) {
	s := twoExchanges(t)
	id, stored, err := s.AppendEntry([]byte(`{"type":"custom","id":"mine","customType":"x","data":{"b":1,"a":2}}`))
	NoError(t, err)
	Equal(t, string(stored), s.lastLine())
	Contains(t, string(stored), `"id":`+JSON(id), `"data":{"b":1,"a":2}`)
	Lacks(t, string(stored), "mine")

	_, _, err = s.AppendEntry([]byte(`{"type":"message","message":{"role":"user","content":"c"}}`))
	NoError(t, err)
	s.expect("a|A|b|B|c")
	_, _, err = s.AppendEntry([]byte(`{"type":"context_edit","targetId":` + JSON(s.id(0)) + `,"replacement":{"content":"z"}}`))
	NoError(t, err)
	s.expect("z|A|b|B|c", "entry")
}

func errorOf[T any](_ T, err error) error { return err }

func errorOfPair[T, U any](_ T, _ U, err error) error { return err }

// tryChanges calls each method that changes the conversation, and returns the errors by name.
func (s *storedSession) tryChanges() map[string]error {
	id := s.id(0)
	message := json.RawMessage(`{"type":"message","message":{"role":"user","content":"x"}}`)
	return map[string]error{
		"Edit":                     s.Edit(pith.Entry{ID: id, Message: textMessage(llm.RoleUser, "x")}),
		"Delete":                   s.Delete(id),
		"DeleteLast":               errorOf(s.DeleteLast(1)),
		"Restore":                  errorOf(s.Restore(1)),
		"UseVersion":               s.UseVersion(id, id),
		"MoveTo":                   errorOf(s.MoveTo(s.t.Context(), id, pith.MoveOptions{})),
		"AppendEntry of a message": errorOfPair(s.AppendEntry(message)),
	}
}

// tryBookkeeping is tryChanges for the methods that leave the conversation as it is.
func (s *storedSession) tryBookkeeping() map[string]error {
	id := s.id(0)
	return map[string]error{
		"StoreData":           s.StoreData("key", 1),
		"SetLabel":            s.SetLabel(id, "label"),
		"RecordUsage":         s.RecordUsage(pith.SideUsage{Usage: llm.Usage{Output: 1}}),
		"AppendEntry of data": errorOfPair(s.AppendEntry([]byte(`{"type":"custom","customType":"key"}`))),
		"Tree":                errorOf(s.Tree()),
		"Versions":            errorOfPair(s.Versions(id)),
		"Fork":                errorOfPair(s.Fork(id, pith.ForkOptions{})),
		"Clone":               errorOf(s.Clone(pith.ForkOptions{})),
	}
}

func expectEachError(t *testing.T, errs map[string]error, want error) {
	t.Helper()
	for name, err := range errs {
		if !errors.Is(err, want) {
			t.Errorf("%s returned %v, want %v", name, err, want)
		}
	}
}

func TestARunAllowsOnlyBookkeeping(t *testing.T) {
	reply, arrived, release := Gate(Say("A"))
	s := newStoredSession(t, pith.Options{}, reply)
	run, err := s.Start(t.Context(), llm.Text("a"))
	NoError(t, err)
	<-arrived
	expectEachError(t, s.tryChanges(), pith.ErrBusy)
	expectEachError(t, s.tryBookkeeping(), nil)
	release()
	NoError(t, errorOf(run.Wait()))
	s.expect("a|A")
}

func TestAPauseAllowsOnlyBookkeepingAndOutlastsIt(t *testing.T) {
	s := newStoredSession(t, pith.Options{Approve: pith.AskFor("look")}, Use("look", "{}"), Say("A"))
	Equal(t, errorOf(s.Prompt(t.Context(), "a")), pith.ErrPaused)
	changes := s.tryChanges()
	changes["AppendEntry of an edit"] = errorOfPair(s.AppendEntry([]byte(`{"type":"context_edit"}`)))
	expectEachError(t, changes, pith.ErrPaused)
	expectEachError(t, s.tryBookkeeping(), nil)

	Equal(t, len(s.Pending()), 1)
	NoError(t, errorOf(pith.Wait(s.Resume(t.Context(), pith.Answer{ID: s.Pending()[0].ID, Approved: true}))))
	s.expect("a||seen|A")
}

func TestAClosedSessionLeavesItsHistoryAlone(t *testing.T) {
	s := twoExchanges(t)
	NoError(t, s.StoreData("key", 1))
	NoError(t, s.Close())
	before := s.file()
	expectEachError(t, s.tryChanges(), pith.ErrClosed)
	expectEachError(t, s.tryBookkeeping(), pith.ErrClosed)
	Equal(t, s.LoadData("key", new(int)), false)
	Equal(t, s.file(), before)
}

func TestAToolThatCloseAbortsCanStillStoreData(t *testing.T) {
	var s *storedSession
	started := make(chan struct{})
	wait := func(ctx context.Context, _ tool.Call) (tool.Result, error) {
		close(started)
		<-ctx.Done()
		return tool.Result{}, s.StoreData("progress", "halfway")
	}
	s = newStoredSession(t, pith.Options{Tools: []tool.Tool{{Name: "wait", Run: wait}}}, Use("wait", "{}"))
	NoError(t, errorOf(s.Start(t.Context(), llm.Text("a"))))
	<-started
	NoError(t, s.Close())
	Contains(t, s.file(), `"data":"halfway"`)
}
