package catalog

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/pith/pith/internal/provider/server"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
)

func TestErrorsPointToWhatTheCommandHas(t *testing.T) {
	for _, c := range []struct {
		name   string
		status int
		body   string
		want   string
	}{
		{"a refused key", http.StatusUnauthorized, "", "(check the API key, or sign in again)"},
		{"a wrong path", http.StatusNotFound, "", "check the model's id, and baseUrl)"},
		{"a web page", http.StatusOK, "<html>", "not as a model server; check baseUrl"},
	} {
		for _, api := range []string{llm.APIChatCompletions, llm.APIMessages} {
			t.Run(c.name+"/"+api, func(t *testing.T) {
				faulty := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
					w.WriteHeader(c.status)
					_, _ = io.WriteString(w, c.body)
				}))
				defer faulty.Close()
				r := newRig(t, "", fmt.Sprintf(`"box": {"baseUrl": "%s/v1", "api": %q, "models": [{"id": "m"}]}`, faulty.URL, api))
				r.Client = faulty.Client()
				choice, err := r.Match(t.Context(), "box", "m")
				NoError(t, err)
				model, client := r.Open(t.Context(), choice.Entry)
				_, err = client.Stream(t.Context(), &llm.Request{Model: model}, func(llm.Delta) {})
				ErrorContains(t, err, c.want)
			})
		}
	}
}

func TestTheWindowOfMLXIsSetInModelsJSON(t *testing.T) {
	Equal(t, windowRemedy(server.Kind("mlx-lm").Traits()), "Choose a model with a larger window, or set its contextWindow in models.json.")
}
