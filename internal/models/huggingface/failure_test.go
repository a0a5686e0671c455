package huggingface

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/pith/pith/internal/testkit"
)

// answers takes the headers as names and values in turn.
func answers(status int, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Add(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
	}
}

func noticesOf(h *Hub) *[]string {
	var notices []string
	h.Notify = func(text string) { notices = append(notices, text) }
	return &notices
}

func TestALapsedToken(t *testing.T) {
	home := t.TempDir()
	file := filepath.Join(home, "token")
	NoError(t, os.WriteFile(file, []byte(LapsedToken), 0o600))
	for _, test := range []struct{ variable, value, origin, remedy string }{
		{"HF_TOKEN", LapsedToken, "HF_TOKEN", "set HF_TOKEN to a new token"},
		{"HUGGING_FACE_HUB_TOKEN", LapsedToken, "HUGGING_FACE_HUB_TOKEN", "set HUGGING_FACE_HUB_TOKEN to a new token"},
		{"HF_HOME", home, file, "hf auth login"},
	} {
		t.Run(test.variable+" and a public model", func(t *testing.T) {
			_, served := start(t, "m.gguf")
			h := client(t, t.TempDir(), "HF_ENDPOINT", served.URL, test.variable, test.value)
			notices := noticesOf(h)
			path, err := h.Download(t.Context(), find(t, h), t.TempDir(), quietly)
			NoError(t, err)
			Equal(t, ReadFile(t, path), content)
			Equal(t, len(*notices), 1)
			Contains(t, (*notices)[0], "refuses the token in "+test.origin, test.remedy)
			Lacks(t, (*notices)[0], LapsedToken)
		})
		t.Run(test.variable+" and a private model", func(t *testing.T) {
			_, served := start(t, "m.gguf")
			served.Require("secret")
			h := client(t, t.TempDir(), "HF_ENDPOINT", served.URL, test.variable, test.value)
			_, err := h.Find(t.Context(), Ref{Repo: "o/r"})
			ErrorContains(t, err, "the token in "+test.origin+" has lapsed", test.remedy)
		})
	}
}

func TestTheStorageCannotRefuseTheToken(t *testing.T) {
	_, served := start(t, "m.gguf")
	served.Require("secret")
	served.Upset(answers(http.StatusUnauthorized))
	h := client(t, t.TempDir(), "HF_ENDPOINT", served.URL, "HF_TOKEN", "secret")
	_, err := h.Download(t.Context(), find(t, h), t.TempDir(), quietly)
	ErrorContains(t, err, "401")
	Equal(t, find(t, h).Name, "m")
}

func TestTheListingIsRetried(t *testing.T) {
	cut := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		_, _ = w.Write([]byte(`[{"type":`))
	}
	limited := answers(http.StatusTooManyRequests, "RateLimit", `"api";r=0;t=0`)
	for name, upsets := range map[string][]http.HandlerFunc{
		"a rate limit":         {limited},
		"one without a header": {answers(http.StatusTooManyRequests)},
		"on the second page":   {nil, busy, busy},
		"on every page":        {busy, busy, busy, busy, nil, busy, busy, busy, busy},
		"a timeout":            {answers(http.StatusRequestTimeout)},
		"a broken connection":  {cut},
	} {
		t.Run(name, func(t *testing.T) {
			h, served := start(t, "a.md", "b.md", "m-00001-of-00002.gguf", "m-00002-of-00002.gguf")
			served.UpsetListing(upsets...)
			Equal(t, len(find(t, h).Files), 2)
		})
	}
	t.Run("but not for ever", func(t *testing.T) {
		h, served := start(t, "m.gguf")
		served.UpsetListing(busy, busy, busy, busy, busy, busy)
		_, err := h.Find(t.Context(), Ref{Repo: "o/r"})
		ErrorContains(t, err, "503", "try again later")
	})
}

func TestTheWaitThatTheHubAsksFor(t *testing.T) {
	for _, test := range []struct {
		name    string
		headers []string
		want    string
	}{
		{"RateLimit", []string{"RateLimit", `"api";r=0;t=55`}, "56s"},
		{"with spaces", []string{"RateLimit", `"resolvers" ; r = 0 ; t = 120`}, "2m 01s"},
		{"the limit that is spent", []string{"RateLimit", `"pages";r=9;t=200, "api";t=30;r=0`}, "31s"},
		{"Retry-After while requests remain", []string{"RateLimit", `"api";r=7;t=200`, "Retry-After", "9"}, "9s"},
	} {
		for _, request := range []string{"listing", "download"} {
			t.Run(test.name+" at the "+request, func(t *testing.T) {
				h, served := start(t, "m.gguf")
				w := find(t, h)
				ctx, stop := context.WithTimeout(t.Context(), time.Minute)
				defer stop()
				var notice string
				h.Notify = func(text string) {
					notice = text
					stop()
				}
				var err error
				if request == "listing" {
					served.UpsetListing(answers(http.StatusTooManyRequests, test.headers...))
					_, err = h.Find(ctx, Ref{Repo: "o/r"})
				} else {
					served.Upset(answers(http.StatusTooManyRequests, test.headers...))
					_, err = h.Download(ctx, w, t.TempDir(), quietly)
				}
				ErrorContains(t, err, "canceled")
				Contains(t, notice, "asks again in "+test.want)
			})
		}
	}
}

func TestRefusalsThatNoRetryEnds(t *testing.T) {
	for want, answer := range map[string]http.HandlerFunc{
		"the model is gated; get access at": answers(http.StatusForbidden, "X-Error-Code", "GatedRepo"),
		"allowance for downloads is spent":  answers(http.StatusTooManyRequests, "X-Error-Code", "EgressLimitReached"),
		"the repository is disabled":        answers(http.StatusForbidden, "X-Error-Message", "Access to this resource is disabled."),
		"try again in 1h 00m":               answers(http.StatusTooManyRequests, "RateLimit", `"api";r=0;t=3600`),
	} {
		t.Run(strings.Fields(want)[1], func(t *testing.T) {
			h, served := start(t, "m.gguf")
			served.UpsetListing(answer)
			_, err := h.Find(t.Context(), Ref{Repo: "o/r"})
			ErrorContains(t, err, want)
		})
	}
}
