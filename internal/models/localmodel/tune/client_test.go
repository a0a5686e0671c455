package tune

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestAnswerIsBegunInTheModelsOwnFormat(t *testing.T) {
	for _, row := range []struct{ template, before string }{
		{"Qwen3.5-4B.jinja", "</think>\n\n"},
		{"openai-gpt-oss-120b.jinja", "final<|message|>"},
		{"HuggingFaceTB-SmolLM3-3B.jinja", "</think>"},
	} {
		t.Run(row.template, func(t *testing.T) {
			server := StartNewestLlama(t, "--jinja", "--chat-template-file", filepath.Join(NewestLlama(t), "templates", row.template))
			client := Client{URL: server.URL, HTTP: http.DefaultClient}
			prompt := client.render(t.Context(), "Question", "Start")
			t.Logf("%q", prompt)
			Contains(t, prompt, "Question")
			Equal(t, strings.HasSuffix(strings.TrimSpace(strings.TrimSuffix(prompt, "Start")), strings.TrimSpace(row.before)), true)
		})
	}
}

func TestWorkIsDoneInFull(t *testing.T) {
	server := StartLlama(t, "--metrics")
	client := Client{URL: server.URL, HTTP: http.DefaultClient}
	const warmUp = len("Hello there")
	for _, length := range []int{16, 4096} {
		before := server.Processed()
		speed, err := client.Measure(t.Context(), Work{Read: length, Write: 4})
		NoError(t, err)
		Equal(t, server.Processed()-before, warmUp+length)
		Equal(t, speed.Edit, 0)
	}
	speed, err := client.Measure(t.Context(), Work{Edit: 32, Write: 12})
	NoError(t, err)
	Equal(t, speed.Edit > 0, true)

	_, err = client.Measure(t.Context(), Work{Read: 40000, Write: 4})
	ErrorContains(t, err, "answers 400", "context size")
}
