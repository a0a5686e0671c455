package provider_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pith/pith/internal/provider/template"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/provider"
)

// askAcrossDays sends a conversation that began on 3 February 2020 and goes on today.
func askAcrossDays(t *testing.T, llama *Llama) (prompt string, reply *llm.Message) {
	server := StartTemplated(t, llama, Say("Yes."))
	client, err := provider.New(llm.APIChatCompletions, provider.Endpoint{BaseURL: server.URL + "/v1"})
	NoError(t, err)
	then := time.Date(2020, time.February, 3, 12, 0, 0, 0, time.Local).UnixMilli()
	reply, err = client.Stream(t.Context(), &llm.Request{
		Model:  llm.Model{ID: "tiny"},
		System: "Work.",
		Tools:  []llm.ToolSpec{{Name: "wait", Description: "Waits."}},
		Messages: []*llm.Message{
			{Role: llm.RoleUser, Content: llm.Content{llm.Text("Good night.")}, Timestamp: then},
			{Role: llm.RoleAssistant, Content: llm.Content{llm.Text("Sleep well.")}, Timestamp: then},
			{Role: llm.RoleUser, Content: llm.Content{llm.Text("Are you there?")}, Timestamp: time.Now().UnixMilli()},
		},
	}, func(llm.Delta) {})
	NoError(t, err)
	return server.Prompts()[0], reply
}

// keepsItsDate checks that the start of the prompt has the first day, and that only its end has today.
func keepsItsDate(t *testing.T, llama *Llama) {
	prompt, reply := askAcrossDays(t, llama)
	start, end, _ := strings.Cut(prompt, "Are you there?")
	Contains(t, start, "2020")
	Lacks(t, start, time.Now().Format(time.DateOnly), time.Now().Format("02 Jan 2006"))
	Contains(t, end, "[The date is now 2")
	Equal(t, reply.CacheMiss, "")
}

func TestATemplateWithAVariableKeepsItsDate(t *testing.T) {
	for _, name := range []string{"meta-llama-Llama-3.2-3B-Instruct", "llm-jp-llm-jp-4.1-8b-thinking", "muse-spark"} {
		t.Run(name, func(t *testing.T) { keepsItsDate(t, StartNewestLlama(t, TemplateFile(t, name)...)) })
	}
}

func TestAMendedTemplateKeepsItsDate(t *testing.T) {
	for _, name := range []string{"openai-gpt-oss-120b", "LFM2.5-VL", "upstage-Solar-Open-100B"} {
		t.Run(name, func(t *testing.T) {
			original := TemplateFile(t, name)
			source, err := os.ReadFile(original[1])
			NoError(t, err)
			mended := filepath.Join(t.TempDir(), "mended.jinja")
			NoError(t, os.WriteFile(mended, []byte(template.PatchDate(string(source))), 0o600))
			keepsItsDate(t, StartLlama(t, "--chat-template-file", mended))
		})
	}
}

func TestADateThatCannotBeKeptIsNamed(t *testing.T) {
	prompt, reply := askAcrossDays(t, StartLlama(t, TemplateFile(t, "openai-gpt-oss-120b")...))
	Lacks(t, prompt, "2020", "The date is now")
	Equal(t, reply.CacheMiss, llm.MissDate)
}
