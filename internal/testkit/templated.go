package testkit

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"sync/atomic"
	"testing"
)

// Templated is a [Script] in front of a real llama-server. The replies are scripted,
// and the real server describes itself and renders prompts with a real chat template.
type Templated struct {
	*Script
	Llama *Llama
	// Renders counts the prompts that a client has had rendered.
	Renders atomic.Int32
}

// TemplateFile returns the arguments that give a llama-server one of the templates of [NewestLlama].
func TemplateFile(t testing.TB, name string) []string {
	t.Helper()
	return []string{"--chat-template-file", filepath.Join(NewestLlama(t), "templates", name+".jinja")}
}

// StartTemplated puts a script in front of llama.
func StartTemplated(t testing.TB, llama *Llama, replies ...Reply) *Templated {
	t.Helper()
	s := &Templated{Script: StartScript(t, replies...)}
	s.PassTo(llama)
	return s
}

// PassTo lets another server answer all but the chat requests.
func (s *Templated) PassTo(llama *Llama) {
	s.t.Helper()
	target, err := url.Parse(llama.URL)
	NoError(s.t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport = &http.Transport{DisableKeepAlives: true}
	s.Llama = llama
	for _, path := range []string{"/v1/models", "/props", "/health", "/tokenize", "/v1/chat/completions/input_tokens"} {
		s.Handle(path, proxy.ServeHTTP)
	}
	s.Handle("/apply-template", func(w http.ResponseWriter, r *http.Request) {
		s.Renders.Add(1)
		proxy.ServeHTTP(w, r)
	})
}

// Prompts returns the prompt that the model would have read for each chat request so far.
func (s *Templated) Prompts() []string {
	s.t.Helper()
	var prompts []string
	for _, request := range s.Requests() {
		prompt, refusal := s.Llama.Render(request.Body)
		if refusal != "" {
			s.t.Fatalf("the template refuses request %d: %.500s", len(prompts)+1, refusal)
		}
		prompts = append(prompts, prompt)
	}
	return prompts
}

// Render returns the prompt for the body of a chat request, or the server's refusal.
func (l *Llama) Render(request []byte) (prompt, refusal string) {
	l.t.Helper()
	resp, err := http.Post(l.URL+"/apply-template", "application/json", bytes.NewReader(request))
	NoError(l.t, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	NoError(l.t, err)
	if resp.StatusCode != http.StatusOK {
		return "", string(body)
	}
	var rendered struct{ Prompt string }
	NoError(l.t, json.Unmarshal(body, &rendered))
	return rendered.Prompt, ""
}

// SharedStart returns the length of the start that two prompts have in common, which is what a cache keeps.
func SharedStart(a, b string) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// TinyModelWithTemplate is [TinyModel] with a prefix before its chat template.
func TinyModelWithTemplate(prefix string) []byte {
	// The file's header is padded, so the prefix takes the place of a part of the template's opening comment.
	opening := chatTemplate[:len(prefix)+len("{#-")]
	return bytes.Replace(TinyModel(), []byte(opening), []byte(prefix+"{#-"), 1)
}
