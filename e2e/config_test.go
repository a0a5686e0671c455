package e2e

import (
	"os"
	"testing"
	"time"

	. "github.com/pith/pith/internal/testkit"
)

func TestCredentials(t *testing.T) {
	w := newWorld(t)
	w.model.Always(Say("ok"))
	w.env = append(w.env, "MY_KEY=from-env")
	key := func(provider string, args ...string) string {
		w.write("~/.pith/models.json", `{"providers":{"p":{`+provider+`"baseUrl":"`+w.model.URL+`/v1","models":[{"id":"m"}]}}}`)
		w.pith(append(args, "hi")...)
		return w.model.Last().HTTP.Header.Get("Authorization") + w.model.Last().HTTP.Header.Get("X-Team")
	}
	Equal(t, key(``), "")
	Equal(t, key(`"apiKey":"$MY_KEY",`), "Bearer from-env")
	Equal(t, key(`"apiKey":"!echo from-command","headers":{"x-team":"+$MY_KEY"},`), "Bearer from-command+from-env")
	Equal(t, key(`"apiKey":"x",`, "--model", "m", "--api-key", "from-flag"), "Bearer from-flag")
	w.write("~/.pith/auth.json", `{"p":{"type":"api_key","key":"stored"}}`)
	Equal(t, key(`"apiKey":"x",`), "Bearer stored")
	for _, path := range w.sessions() {
		Lacks(t, ReadFile(t, path), "from-", "stored")
	}
	w.write("~/.pith/auth.json", `{"p":{"type":"api_key","key":"$UNSET"}}`)
	w.fails("UNSET", "hi")
}

func TestSettingsAsPeopleSaveThem(t *testing.T) {
	w := newWorld(t, Say("ok"))
	w.write("~/.pith/settings.json", "\uFEFF{\r\n  // mine\r\n  \"defaultModel\": \"m2\",\r\n}\r\n")
	w.pith("hi")
	Equal(t, w.model.Last().Model, "m2")

	const broken = "{\n  \"defaultModel\": \"m2\"\n  \"theme\": \"dark\"\n}"
	w.write("~/.pith/settings.json", broken)
	w.fails("settings.json:3", "hi")
	Equal(t, w.read("~/.pith/settings.json"), broken)
}

func TestPiUserHasNothingToSetUp(t *testing.T) {
	w := emptyWorld(t)
	w.model = StartScript(t).Always(Say("ok"))
	w.write("~/.pi/agent/models.json", w.modelsJSON())
	theirs := "~/.pi/agent/sessions/" + folderName(w.dir) + "/2026-12-25T15-23-54-481Z_01a2adcd-2cef-76bb-a76d-81dd28f48777.jsonl"
	w.write(theirs, w.fixture("plain"))

	Contains(t, w.pith("-c", "one").stderr, "copy of Pi's session")
	Equal(t, w.pith("-c", "two").stderr, "")
	w.pith("--session", w.path(theirs), "three")
	Contains(t, w.model.Last().Chat(), "What is Go?", "one", "two", "three")
	Equal(t, w.read(theirs), w.fixture("plain"))
	Equal(t, len(w.sessions()), 1)

	w.write(theirs, w.fixture("plain")+"\n")
	NoError(t, os.Chtimes(w.session(), time.Time{}, time.Unix(1, 0)))
	w.pith("--session", w.path(theirs), "four")
	w.pith("--session", w.path(theirs), "five")
	Contains(t, w.model.Last().Chat(), "What is Go?", "four", "five")
	Equal(t, len(w.sessions()), 2)
	entries, err := os.ReadDir(w.path("~/.pi/agent"))
	NoError(t, err)
	Equal(t, len(entries), 2)
}
