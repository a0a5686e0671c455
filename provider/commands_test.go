package provider_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pith/pith/internal/app"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/front/print"
	"github.com/pith/pith/internal/models"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

// user gives prompts and slash commands to a pith whose model is a stand-in.
type user struct {
	*cloud
	app *app.App
	// told is what pith said about the latest input.
	told string
}

func newUser(t *testing.T, f *format, window int, turns ...turn) *user {
	u, home := &user{cloud: newCloud(t, f, turns...)}, t.TempDir()
	u.Start()
	NoError(t, os.WriteFile(filepath.Join(home, "models.json"), []byte(JSON(map[string]any{"providers": map[string]any{f.provider: map[string]any{
		"baseUrl": u.URL + f.base, "api": f.api, "apiKey": apiKey,
		"models": []any{map[string]any{"id": f.model, "reasoning": true, "contextWindow": window}},
	}}})), 0o600))
	env := func(name string) string { return map[string]string{"HOME": home, "USERPROFILE": home}[name] }
	files, err := app.LoadUser(env, home)
	NoError(t, err)
	u.app, err = app.New(t.Context(), feature.Options{
		User: files, Env: env, Dir: home, Model: models.Flags{Provider: f.provider, Pattern: f.model},
		OnEvent: func(e llm.Event) {
			if e.Type == llm.Notice {
				u.told += e.Text + "\n"
			}
		},
	})
	NoError(t, err)
	t.Cleanup(func() { NoError(t, u.app.Close()) })
	NoError(t, u.app.Start(t.Context()))
	return u
}

func (u *user) try(input string) (string, error) {
	u.told = ""
	return print.Run(u.t.Context(), u.app, print.Input{Messages: []string{input}}, func(text string) { u.told += text + "\n" })
}

func (u *user) does(input string) string {
	u.t.Helper()
	answer, err := u.try(input)
	NoError(u.t, err)
	return answer
}

func (u *user) script(turns ...turn) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.turns = turns
}

func (u *user) wasNeverRefused() {
	u.t.Helper()
	for _, r := range u.all() {
		if r.refusal != "" {
			u.t.Fatalf("%s\n%s", r.refusal, r.prompt())
		}
	}
}

func TestAnyHistoryCommandsLeaveAValidRequest(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *format) {
		for seed := range uint64(4) {
			d := rand.New(rand.NewPCG(seed, 0))
			u := newUser(t, f, 200000)
			carriedOut := 0
			pick := func(choices ...string) string { return choices[d.IntN(len(choices))] }
			for i := range 60 {
				n, thought := fmt.Sprint(d.IntN(4)), fmt.Sprint("Plan ", i)
				answer := turn{thinking: pick("", thought), text: "Done."}
				reading := turn{thinking: pick("", thought), text: pick("", "Reading."), calls: []string{`{"path":"a"}`, `{"path":"b"}`}}
				written := `<pi_edit id="` + pick(n, "-1") + `" role=` + pick(`"user">Mine.`, `"assistant">Mine.`,
					`"assistant"><pi_reasoning_content>Mine.</pi_reasoning_content>`,
					`"assistant"><pi_tool_call name="read">{}</pi_tool_call>`) + `</pi_edit>`
				input := pick("go", "go", "go", written, "change", "change", "repeat", "/delete "+n, "/restore", "/continue", "/swipe", "/swipe prev", "/compact "+n, "/fork "+n)
				block, _ := u.try("/edit " + n)
				switch input {
				case "change":
					input = strings.NewReplacer(pick(">Plan", ">Plan "), ">Other ", pick("Done.", "none"), "Changed.", pick(`"a"`, "none"), `"c"`).Replace(block)
				case "repeat":
					input = strings.Replace(block, `id="`+n, `id="-1`, 1)
				}
				u.script(answer)
				if !strings.HasPrefix(input, "/compact") && d.IntN(2) == 0 {
					u.script(reading, answer)
				}
				if _, err := u.try(input); err == nil {
					carriedOut++
				}
				u.wasNeverRefused()
			}
			if carriedOut < 30 {
				t.Errorf("seed %d: only %d of 60 inputs were carried out", seed, carriedOut)
			}
		}
	})
}

func TestHistoryCommandsSayWhatAnAPICannotDo(t *testing.T) {
	for _, f := range []*format{&messagesFormat, &responsesFormat, &geminiFormat} {
		t.Run(f.api, func(t *testing.T) {
			u := newUser(t, f, 200000, done, done, done)
			u.does("go")
			u.does("/continue")
			Equal(t, u.told, "This server cannot continue a reply, so it is generated afresh.\n/swipe list has the earlier version.\n")
			cache := u.does("/cache")
			Contains(t, cache, "   900     100  the reply “Done.”")
			Equal(t, strings.Count(cache, "miss"), 0) // 100 tokens are less than a block

			Lacks(t, u.does(strings.Replace(u.does("/edit"), "Done.", "Changed.", 1)), "signature")
			Contains(t, u.does(strings.Replace(u.does("/edit"), ">All read.", ">Mine.", 1)), "no signature")
			u.does("next")
			Contains(t, u.last().prompt(), "assistant: Changed.")
			u.wasNeverRefused()
		})
	}
}

func TestAThoughtThatIsShortenedForASummaryLosesItsSignature(t *testing.T) {
	u := newUser(t, &messagesFormat, 8192, turn{thinking: strings.Repeat("hm ", 20000), text: "Done."}, done, done, done)
	u.does("go")
	u.does("/compact 0")
	u.wasNeverRefused()
}
