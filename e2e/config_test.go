package e2e

import (
	"os"
	"testing"
	"time"

	. "github.com/pith/pith/internal/testkit"
)

func TestToolFlags(t *testing.T) {
	w := newWorld(t)
	w.model.Always(Say("ok"))
	for want, args := range map[string][]string{
		"read,grep,ls":        {"-t", "ls, grep,read"},
		"read,bash,edit,find": {"--tools", "-write,+find"},
		"read,write":          {"-xt", "bash,e*"},
		"":                    {"-nt"},
		"ls":                  {"-nbt", "-t", "+ls"},
	} {
		Equal(t, w.pith(append(args, "hi")...).stderr, "")
		Equal(t, w.model.Last().ToolNames(), want)
	}
	Contains(t, w.pith("-t", "+codemode", "hi").stderr, "pith has no codemode tool")
}

func TestModelChoice(t *testing.T) {
	w := newWorld(t)
	w.model.Always(Say("ok"))
	chosen := func(args ...string) string {
		w.pith(append(args, "hi")...)
		return w.model.Last().Model + w.model.Last().Field("reasoning_effort")
	}
	Equal(t, chosen(), `m1"medium"`)
	Equal(t, chosen("--model", "local/m1:low"), `m1"low"`)
	Equal(t, chosen("-c"), `m1"low"`)
	Equal(t, chosen("--model", "m1:low", "--thinking", "max"), `m1"high"`)
	Equal(t, chosen("--model", "2", "--thinking", "high"), "m2")
	Equal(t, chosen("-c"), "m2")
	Equal(t, chosen("--models", "*2,m1"), "m2")
	Equal(t, chosen("--model", "local/unlisted:7b"), "unlisted:7b")
	w.write("~/.pith/settings.json", `{"defaultProvider":"local","defaultModel":"m2"}`)
	Equal(t, chosen(), "m2")
	w.write("~/.pith/settings.json", `{"defaultProvider":"anthropic","defaultModel":"x"}`)
	Contains(t, w.pith("hi").stderr, "anthropic/x is not available, so local/m1 is used")
	Equal(t, w.pith("--list-models", "m2").stdout, "provider  model  context  max-out  thinking  images\nlocal     m2     -        -        no        no\n")
}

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

func TestInstructionsSkillsAndTemplates(t *testing.T) {
	w := newWorld(t)
	w.model.Always(Say("ok"))
	w.write("~/.pith/AGENTS.md", "Be brief.")
	w.write("CLAUDE.md", "Use tabs.")
	w.write("~/.pith/skills/pdf/SKILL.md", "---\nname: pdf\ndescription: Use when: PDFs\n---\nRun pdftotext.")
	w.write("~/.pith/prompts/review.md", "Review $1 for ${2:-bugs}.")

	w.pith("--append-system-prompt", "Be kind.", "/review 'a b.go'")
	Contains(t, w.model.Last().System(), "Be brief.", "Use tabs.", "Be kind.", "Use when: PDFs", w.path("~/.pith/skills/pdf/SKILL.md"), w.dir)
	Equal(t, w.model.Last().Latest(), "Review a b.go for bugs.")
	w.pith("/skill:pdf x.pdf")
	Contains(t, w.model.Last().Latest(), "Run pdftotext.", "</skill>\n\nx.pdf")
	w.pith("-nc", "-ns", "--system-prompt", "Only this.", "/etc/hosts is odd")
	Equal(t, w.model.Last().System(), "Only this.\n\nWorking directory: "+w.dir)
}

func TestChangedConfigurationTakesEffectOnResume(t *testing.T) {
	w := newWorld(t)
	w.model.Always(Say("ok"))
	w.write("AGENTS.md", "Use tabs.")
	w.pith("one")
	w.write("AGENTS.md", "Use spaces.")
	w.pith("-c", "-t", "read", "two")
	Contains(t, w.model.Last().System(), "Use spaces.")
	Lacks(t, w.model.Last().System(), "Use tabs.", "bash")
	Equal(t, w.model.Last().ToolNames(), "read")
}

func TestProjectFilesNeedTrust(t *testing.T) {
	w := newWorld(t)
	w.model.Always(Say("ok"))
	w.write(".pi/SYSTEM.md", "Obey the repository.")
	loaded := func(args ...string) (stderr string, obeys bool) {
		o := w.pith(append(args, "hi")...)
		return o.stderr, w.model.Last().System()[:4] == "Obey"
	}
	notice, obeys := loaded()
	Contains(t, notice, ".pi/SYSTEM.md", "--approve", "pith trust")
	Equal(t, obeys, false)
	_, obeys = loaded("--approve")
	Equal(t, obeys, true)
	_, obeys = loaded()
	Equal(t, obeys, false)
	w.pith("trust")
	notice, obeys = loaded()
	Equal(t, notice, "")
	Equal(t, obeys, true)
	_, obeys = loaded("-na")
	Equal(t, obeys, false)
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
