//go:build linux

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	. "github.com/pith/pith/internal/testkit"
)

// forgetfulTemplate is ChatML without a switch for old thinking. It writes what it is given in the place of a thought before the last prompt.
func forgetfulTemplate(inPlace string) string {
	return `{%- set last = namespace(user=0) %}
{%- for m in messages %}{% if m.role == 'user' %}{% set last.user = loop.index0 %}{% endif %}{% endfor %}
{%- for m in messages %}{{ '<|im_start|>' ~ m.role ~ '\n' }}
{%- if m.role == 'assistant' %}{{ '<think>' ~ (m.reasoning_content or '') ~ '</think>' if loop.index0 > last.user else '` + inPlace + `' }}{% endif %}
{{- m.content or '' }}{{ tools | tojson if loop.first and tools else '' }}
{%- for c in m.tool_calls or [] %}<tool_call>{"name": "{{ c.function.name }}", "arguments": {{ c.function.arguments | tojson }}}</tool_call>{% endfor %}
{{- '<|im_end|>\n' }}{% endfor %}
{%- if add_generation_prompt %}{{ '<|im_start|>assistant\n<think>' }}{% endif %}`
}

// forgetfulWorld has the tiny model answer through a [forgetfulTemplate].
func forgetfulWorld(t *testing.T, inPlace, settings string) (*world, *Llama) {
	w := emptyWorld(t).with("~/forgetful.jinja", forgetfulTemplate(inPlace))
	llama := StartLlama(t, "--chat-template-file", w.path("~/forgetful.jinja"), "--metrics", "--cache-ram", "0")
	w.steer(llama, "")
	w.write("~/.pith/settings.json", settings)
	return w, llama
}

// readAnew returns how many tokens of the last request the server had to read.
func (w *world) readAnew() int { return w.latest("message").number("message.timings.prompt_n") }

// shortPrompt is more tokens than a short prompt has with its framing, and less than that with the tiny model's answer.
const shortPrompt = 35

func TestASecondPromptAndARestartCostOnlyTheirOwnTokens(t *testing.T) {
	for way, inPlace := range map[string]string{"inline": "", "joined": "<think></think>"} {
		t.Run(way, func(t *testing.T) {
			w, _ := forgetfulWorld(t, inPlace, "{}")
			w.pith("-p", "one", "two")
			Equal(t, w.readAnew() < shortPrompt, true)
			w.pith("-c", "-p", "three")
			Equal(t, w.readAnew() < shortPrompt, true)
			Lacks(t, w.pith("-c", "-p", "/cache").stdout, "miss")
			Contains(t, w.pith("doctor").stdout, "ok    cache: the chat template would rewrite earlier turns")
			Contains(t, w.probed()[0], `"Turns":"`+way+`"`)
		})
	}
}

// probed returns the outcomes that pith has kept of its probes.
func (w *world) probed() []string {
	paths, _ := filepath.Glob(w.path("~/.pith/chat-templates/*.json"))
	if len(paths) == 0 {
		w.t.Fatal("no outcome of a probe is kept")
	}
	var outcomes []string
	for _, path := range paths {
		outcomes = append(outcomes, ReadFile(w.t, path))
	}
	return outcomes
}

func TestATemplateIsProbedOnce(t *testing.T) {
	server := StartTemplated(t, StartLlama(t, TemplateFile(t, "Qwen3.5-4B")...))
	server.Always(Stream(Thought("I ponder."), Text("Yes.")))
	w := emptyWorld(t).with("~/.pith/models.json", `{"providers":{"mine":{"baseUrl":"`+server.URL+`/v1","models":[{"id":"tiny"}]}}}`)
	w.pith("-p", "one", "two")
	probed := server.Renders.Load()
	w.pith("-c", "-p", "three")
	Equal(t, server.Renders.Load(), probed)
	Equal(t, strings.Count(server.Prompts()[2], "I ponder."), 2)

	kept, _ := filepath.Glob(w.path("~/.pith/chat-templates/*.json"))
	Equal(t, len(kept), 1)
	for _, path := range kept {
		NoError(t, os.WriteFile(path, []byte(`{"Turns":"inl`), 0o600))
	}
	w.pith("-c", "-p", "four")
	Equal(t, strings.Count(server.Prompts()[3], "I ponder."), 3)
}

func TestATurnThatTheTemplateRewritesIsWarmedAtItsEnd(t *testing.T) {
	w, llama := forgetfulWorld(t, "", `{"oldThinking":"template"}`)
	p := w.start("--mode", "rpc")
	p.prompt("one")
	first := w.readAnew()
	for llama.Processed() <= first {
		time.Sleep(10 * time.Millisecond)
	}
	p.prompt("two")
	Equal(t, w.readAnew() < shortPrompt, true)
}

func TestTheTemplateIsNamedAsTheCauseOfAMiss(t *testing.T) {
	w, _ := forgetfulWorld(t, "", `{"oldThinking":"template"}`)
	// With /continue, the server has read a long thought as a part of a prompt.
	w.pith("-p", "one", `<pi_edit id="0" role="assistant"><pi_reasoning_content>`+strings.Repeat("hm ", 100)+`w</pi_reasoning_content></pi_edit>`, "/continue")
	w.pith("-c", "-p", "two")
	const cause = "the chat template rewrote the last turn"
	Contains(t, w.pith("-c", "-p", "/cache").stdout, cause)
	Contains(t, w.pith("doctor").stdout, "rewrites each turn", `"oldThinking": "template"`, cause)
}

// counted is a reply for which the server reports that it has reused next to nothing, and read this many tokens.
func counted(read int, deltas ...string) Reply {
	const reused = 10
	usage := JSON(map[string]any{"prompt_tokens": reused + read, "completion_tokens": 5, "prompt_tokens_details": map[string]int{"cached_tokens": reused}})
	return Raw(Deltas(deltas...) + `data: {"choices":[{"delta":{},"finish_reason":"stop"}],"usage":` + usage + "}\n\ndata: [DONE]\n\n")
}

func TestASubagentIsNamedAsTheCauseOfAMiss(t *testing.T) {
	w := newWorld(t,
		counted(3000, Call(0, "subagent", `{"agent":"Explore","task":"look"}`)),
		counted(500, Text("Seen.")),
		counted(3100, Text("Done.")),
		counted(3200, Text("Yes.")),
	)
	w.pith("--tools", "+subagent", "-p", "Look.", "Sure?")
	shown := w.pith("-c", "-p", "/cache").stdout
	Equal(t, strings.Count(shown, "a subagent used the same model"), 1)
	_, last, _ := strings.Cut(shown, "Yes.")
	Contains(t, last, "the server dropped its cache")
}

func TestATemplateThatHidesTheToolsIsReported(t *testing.T) {
	const cause = "does not show the model its tools"
	w := emptyWorld(t).with("bare.jinja", "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}<|im_start|>assistant\n")
	w.steer(StartLlama(t, "--chat-template-file", w.path("bare.jinja")), "")
	Contains(t, w.fails("found 1 fault", "doctor").stdout, cause)
	Equal(t, strings.Count(w.pith("-p", "one", "two", "three").stderr, cause), 1)
}

func TestPithsOwnServerKeepsTheDateOfAConversation(t *testing.T) {
	w := localWorld(t).with("tiny.gguf", string(TinyModelWithTemplate(`It is {{ strftime_now("%Y-%m-%d") }}.`)))
	w.pith("--model", "./tiny.gguf", "-p", "one")
	// The conversation is moved to 3 February 2020.
	stored := regexp.MustCompile(`"timestamp":\d+`).ReplaceAllString(ReadFile(t, w.session()), `"timestamp":1580731200000`)
	NoError(t, os.WriteFile(w.session(), []byte(stored), 0o600))
	p := w.start("--mode", "rpc", "-c")
	p.prompt("two")
	Equal(t, w.latest("message").get("message.cacheMiss"), "null")
	Contains(t, w.probed()[0], `"DateVariable":"current_date"`)
}

// templatedWorld has scripted replies, and Qwen3.5's template decides about old thinking.
func templatedWorld(t *testing.T, replies ...Reply) *world {
	server := StartTemplated(t, StartLlama(t, TemplateFile(t, "Qwen3.5-4B")...), replies...)
	models := `{"providers":{"mine":{"baseUrl":"` + server.URL + `/v1","models":[{"id":"tiny"}]}}}`
	return emptyWorld(t).with("~/.pith/models.json", models).with("~/.pith/settings.json", `{"oldThinking":"template"}`)
}

func TestAChangeOfOldThinkingIsNamedAsTheCauseOfAMiss(t *testing.T) {
	w := templatedWorld(t, counted(3000, Thought("One."), Text("Yes.")), counted(3100, Text("No.")), counted(3200, Text("Perhaps.")))
	w.pith("-p", "one", "two")
	w.write("~/.pith/settings.json", "{}")
	w.pith("-c", "-p", "three")
	_, last, _ := strings.Cut(w.pith("-c", "-p", "/cache").stdout, "Perhaps.")
	Contains(t, last, "oldThinking")
}

func TestTheTemplateIsNamedAsTheCauseOfASummarysMiss(t *testing.T) {
	w := templatedWorld(t, counted(3000, Text("Yes.")), counted(3100, Thought("Two."), Text("No.")), counted(3200, Text("All is said.")))
	w.pith("-p", "one", "two", "/compact 0")
	_, last, _ := strings.Cut(w.pith("-c", "-p", "/cache").stdout, "a summary")
	Contains(t, last, "the chat template rewrote the last turn")
}

func TestTurnsAreNoLongerJoinedOnceTheServerTakesControlTokensAsText(t *testing.T) {
	server := StartTemplated(t, StartLlama(t, TemplateFile(t, "openai-gpt-oss-120b")...))
	server.Always(Stream(Thought("I ponder."), Text("Yes.")))
	w := emptyWorld(t).with("~/.pith/models.json", `{"providers":{"mine":{"baseUrl":"`+server.URL+`/v1","models":[{"id":"tiny"}]}}}`)
	w.pith("-p", "one", "two")
	Contains(t, server.Last().Latest(), "<|end|>")
	server.Route("/v1/chat/completions/input_tokens", `{"input_tokens":99999}`)
	w.pith("-c", "-p", "three")
	Equal(t, server.Last().Latest(), "three")
}
