package history

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

// spelled writes out a context, one line for each item.
func spelled(items []Item) (lines []string) {
	for _, item := range items {
		lines = append(lines, fmt.Sprint(item.Role, " ", item.Summary, item.Content.Text(), " ", len(item.Content.ToolCalls()), item.ToolCallID))
	}
	return lines
}

// player changes a log at random, and checks that each change does what it says and no more.
type player struct {
	*rand.Rand
	*Log
	t    *testing.T
	made int
}

func (p *player) message(role llm.Role, calls int) *llm.Message {
	p.made++
	m := &llm.Message{Role: role, Content: llm.Content{llm.Text(fmt.Sprint("m", p.made))}}
	for i := range calls {
		m.Content = append(m.Content, llm.Block{Type: llm.BlockToolCall, ID: fmt.Sprint("call_", i), Name: "x", Arguments: []byte("{}")})
	}
	return m
}

func (p *player) add(m *llm.Message) { NoError(p.t, p.Append(MessageEntry(m))) }

func (p *player) answer(reply *llm.Message) {
	for _, call := range reply.Content.ToolCalls() {
		result := p.message(llm.RoleToolResult, 0)
		result.ToolCallID = call.ID
		p.add(result)
	}
}

func (p *player) is(want []string) {
	p.t.Helper()
	Equal(p.t, strings.Join(spelled(p.Items()), "\n"), strings.Join(want, "\n"))
}

func (p *player) move() {
	items := p.Items()
	reply := p.message(llm.RoleAssistant, p.IntN(3))
	before := spelled(items)
	at := p.IntN(max(len(items), 1))
	spoken := len(items) > 0 && (items[at].Role == llm.RoleUser || items[at].Role == llm.RoleAssistant)
	last, _ := p.Last()
	var err error
	switch move := p.IntN(14); {
	case move == 0:
		_, err = p.DeleteLast(1 + p.IntN(5))
	case move == 1:
		_, err = p.RestoreLast(1 + p.IntN(5))
	case move == 2:
		done, err := p.DeleteLast(1 + p.IntN(12))
		NoError(p.t, err)
		for left := len(done); left > 0; left -= len(done) {
			done, err = p.RestoreLast(1 + p.IntN(left))
			NoError(p.t, err)
			Equal(p.t, len(done) > 0, true)
		}
		p.is(before)
	case move == 3 && spoken:
		err = p.Delete(items[at].EntryID)
		if p.IntN(2) == 0 {
			_, err = p.RestoreLast(1)
			p.is(before)
		}
	case move == 4 && spoken && len(items[at].Content.ToolCalls()) == 0:
		m := p.message([]llm.Role{llm.RoleUser, llm.RoleAssistant}[p.IntN(2)], 0)
		err = p.Edit([]Change{{items[at].EntryID, m}})
		p.is(slices.Replace(before, at, at+1, spelled([]Item{{Message: m}})...))
	case move == 5 && spoken:
		err = p.Edit([]Change{{items[at].EntryID, reply}})
	case move == 6:
		if cut, ok := p.PlanCut(Keep{Messages: new(p.IntN(5))}); ok {
			_, err = p.Compact(cut, reply.Content.Text(), llm.Usage{})
		}
	case move == 7 && spoken:
		fork, _, err := p.Fork(items[at].EntryID, "", NewHeader("", "/w"))
		NoError(p.t, err)
		if items[at].Role == llm.RoleAssistant {
			at++
		}
		Equal(p.t, strings.Join(spelled(fork.Items()), "\n"), strings.Join(before[:at], "\n"))
	case move == 8:
		p.add(&llm.Message{Role: llm.RoleAssistant, StopReason: llm.StopError})
	case move == 9 && last.Message != nil && last.Role == llm.RoleAssistant:
		err = p.Replace(last.EntryID, reply)
		p.is(append(before[:len(before)-1], spelled([]Item{{Message: reply}})...))
		p.answer(reply)
	case move == 10 && last.Message != nil:
		p.answer(last.Message)
	default:
		p.add(p.message(llm.RoleUser, 0))
		p.add(reply)
		p.answer(reply)
	}
	NoError(p.t, err)
	if countOrphans(p.Items()) > 0 {
		p.t.Fatalf("a result has no call:\n%s\n\nwas:\n%s", strings.Join(spelled(p.Items()), "\n"), strings.Join(before, "\n"))
	}
}

func TestEachChangeDoesWhatItSaysAndNoMore(t *testing.T) {
	seeds := []uint64{567, 909} // These would restore an older compaction over a newer one.
	for seed := range uint64(150) {
		seeds = append(seeds, seed)
	}
	for _, seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			p := &player{Rand: rand.New(rand.NewPCG(seed, 0)), Log: New("", NewHeader("", "/w")), t: t}
			for i := 0; i < 40 && !t.Failed(); i++ {
				p.move()
			}
		})
	}
}

func TestRestoreNeverUndoesALaterEdit(t *testing.T) {
	l := open(t, save(t, header, said(1, "user", "a"), calls(2, "x", "y")))
	_, err := l.DeleteLast(1)
	NoError(t, err)
	NoError(t, say(t, l, "b"))
	NoError(t, l.Edit([]Change{{"2", &llm.Message{Role: llm.RoleAssistant, Content: llm.Content{llm.Text("mine")}}}}))
	done, err := l.RestoreLast(1)
	NoError(t, err)
	Equal(t, len(done), 0)
	Equal(t, sent(l), "a|mine|b")
}

func TestManyDeletesRebuildTheContextOnce(t *testing.T) {
	l := open(t, save(t, header, said(1, "user", "a"), calls(2, "x", "y"), answers(3, "x"), answers(4, "y"), said(5, "user", "b")))
	before := l.Rebuilds()
	for _, change := range []func(int) ([]string, error){l.DeleteLast, l.RestoreLast} {
		done, err := change(99)
		NoError(t, err)
		Equal(t, len(done), 6)
	}
	Equal(t, l.Rebuilds(), before+2)
}

func TestTheServersCountOutlivesAChange(t *testing.T) {
	l := New("", NewHeader("", "/w"))
	text := strings.Repeat("x", 100)
	for _, prompt := range []int{50, 150} {
		reply := &llm.Message{Role: llm.RoleAssistant, Content: llm.Content{llm.Text(text)}, Usage: llm.Usage{Input: prompt, Output: 50}}
		NoError(t, l.Append(MessageEntry(UserText(text)), MessageEntry(reply)))
	}
	expectMeasured := func(want int) {
		t.Helper()
		tokens, measured := l.Tokens()
		Equal(t, tokens, want)
		Equal(t, measured, true)
	}
	expectMeasured(200)
	_, err := l.DeleteLast(1)
	NoError(t, err)
	expectMeasured(150) // The first reply's count still holds.
	NoError(t, l.Edit([]Change{{l.Items()[0].EntryID, UserText(text + text)}}))
	tokens, measured := l.Tokens()
	Equal(t, tokens, 200)
	Equal(t, measured, false)
}
