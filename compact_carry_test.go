package pith_test

import (
	"context"
	"strings"
	"testing"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

const constraint = "Rename X, do NOT touch sql.go"

// summaryOfAll returns the summary of a compaction that keeps nothing.
func summaryOfAll(t *testing.T, s *pith.Session) string {
	t.Helper()
	result, err := s.Compact(t.Context(), pith.CompactOptions{KeepMessages: new(0)})
	NoError(t, err)
	return result.Summary
}

// copyingSummarizer gives a summary that quotes the earlier one in full.
func copyingSummarizer() pith.Extension {
	return extension(pith.Hooks{BeforeCompact: func(_ context.Context, plan *pith.CompactionPlan) error {
		plan.Summary = "Weak."
		if strings.HasPrefix(plan.Messages[1].Content.Text(), "Weak.") {
			plan.Summary = plan.Messages[1].Content.Text() + " More."
		}
		return nil
	}})
}

// withoutUsage is a reply after which the session must estimate the size of the context.
func withoutUsage(delta string) Reply { return Raw(Deltas(delta) + "data: [DONE]\n\n") }

func TestTheRunningRequestSurvivesEachCompactionOfARun(t *testing.T) {
	for name, request := range map[string]string{
		"a short request": constraint,
		"a huge request":  constraint + strings.Repeat(" é log", 3600) + " Keep the tests.",
	} {
		t.Run(name, func(t *testing.T) {
			var s *pith.Session
			calls, compactions := 0, 0
			bulky := tool.Tool{Name: "bulky", Run: func(context.Context, tool.Call) (tool.Result, error) {
				calls++
				if calls == 2 {
					NoError(t, s.Steer(llm.Text("Use tabs")))
				}
				return tool.Text(strings.Repeat("some output\n", 600)), nil
			}}
			script := StartScript(t, withoutUsage(Text("Done.")))
			for range 12 {
				script.Then(withoutUsage(Call(0, "bulky", "{}")))
			}
			script.Then(withoutUsage(Text("Renamed.")))
			s = start(t, script, pith.Options{
				Tools:      []tool.Tool{bulky},
				Extensions: []pith.Extension{copyingSummarizer()},
				Behavior:   pith.Behavior{AllowLoops: true, Compaction: pith.Compaction{ReserveTokens: 120_000, KeepRecentTokens: 2000}},
				OnEvent: func(e llm.Event) {
					if e.Compaction != nil {
						compactions++
					}
				},
			})
			for _, text := range []string{"An earlier request", request} {
				_, err := s.Prompt(t.Context(), text)
				NoError(t, err)
			}

			for _, sent := range script.Requests()[1:] {
				Equal(t, strings.Count(sent.Chat(), constraint), 1)
			}
			last := script.Last().Chat()
			Contains(t, last, "<request>\nUse tabs\n</request>", request[len(request)-15:]+"\n</request>")
			Lacks(t, last, "An earlier request", "\uFFFD")
			if compactions < 2 || compactions > 7 || len(last) > 32_000 {
				t.Errorf("%d compactions left %d bytes", compactions, len(last))
			}
		})
	}
}

func TestASummaryGetsTheSkillsAndTheChangedFiles(t *testing.T) {
	opts := pith.Options{Tools: []tool.Tool{tool.Read(tool.ReadOptions{}), tool.Write(), tool.Edit()}}
	s := newStoredSession(t, opts,
		Use("read", `{"path":"style/SKILL.md"}`),
		Use("write", `{"path":"./a.go","content":"x"}`),
		Use("edit", `{"path":"missing.go","edits":[{"oldText":"a","newText":"b"}]}`),
		Say("Done."), Say("First."), Say("Sure."))
	NoError(t, s.Sandbox().WriteFile(t.Context(), "style/SKILL.md", []byte("Indent with tabs.")))
	_, err := s.Prompt(t.Context(), constraint)
	NoError(t, err)
	const kept = "\n\n[Added by pith]\nSkills in use:\n<skill source=\"style/SKILL.md\">\nIndent with tabs.\n</skill>\n" +
		"Files changed with edit or write: a.go\nThe user's latest request, word for word:\n<request>\n"
	Equal(t, summaryOfAll(t, s.Session), "First."+kept+constraint+"\n</request>")
	Contains(t, ReadFile(t, s.history.Path()), `"summary":"First.\n\n[Added by pith]`)

	_, err = s.Prompt(t.Context(), "Something else")
	NoError(t, err)
	NoError(t, s.Close())
	resumed := newStoredSession(t, pith.Options{History: s.history}, Say("Second."))
	Equal(t, summaryOfAll(t, resumed.Session), "Second."+kept+"Something else\n</request>")
}

func TestADeletedMessageDoesNotReturnInASummary(t *testing.T) {
	s := newStoredSession(t, pith.Options{}, Fail(400, "no"), Fail(400, "no"), Say("First."), Say("Done."))
	for _, text := range []string{"A mistake", constraint} {
		_, err := s.Prompt(t.Context(), text)
		ErrorContains(t, err, "no")
	}
	NoError(t, s.Delete(s.id(0)))
	Lacks(t, summaryOfAll(t, s.Session), "A mistake")
	_, err := s.Prompt(t.Context(), "Try again")
	NoError(t, err)
	NoError(t, s.Close())

	summary := summaryOfAll(t, newStoredSession(t, pith.Options{History: s.history}, Say("Second.")).Session)
	Contains(t, summary, constraint, "Try again")
	Lacks(t, summary, "A mistake")
}
