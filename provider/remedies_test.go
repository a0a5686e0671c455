package provider_test

import (
	"go/scanner"
	"go/token"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/provider"
)

// commandWords matches what only the pith command has: its slash commands, flags, settings files and manual.
var commandWords = regexp.MustCompile(`(^|[ (;])/(model|llama|login|local|settings|compact|new)\b[^/?]|with /model|` +
	`pith's --|--list-models|--provider|--api-key|pith (auth|--)|sign in|` +
	`(models|settings|auth)\.json|baseUrl|apiKey|contextWindow|maxTokens\b|docs/|PITH_`)

func TestErrorsNameRemediesThatAProgramHas(t *testing.T) {
	status := func(code int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
	}
	for _, c := range []struct {
		name    string
		handler http.HandlerFunc
		want    string
	}{
		{"a refused key", status(http.StatusUnauthorized), "(check the API key)"},
		{"a wrong path", status(http.StatusNotFound), "check the model's id, and the base URL"},
		{"a web page", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("<html>")) }, "check the base URL"},
	} {
		for _, api := range []string{llm.APIChatCompletions, llm.APIMessages, llm.APIResponses, llm.APIGemini} {
			t.Run(c.name+"/"+api, func(t *testing.T) {
				server := httptest.NewServer(c.handler)
				defer server.Close()
				client, err := provider.New(api, provider.Endpoint{BaseURL: server.URL + "/v1"})
				if err != nil {
					t.Fatal(err)
				}
				_, err = client.Stream(t.Context(), &llm.Request{Model: llm.Model{ID: "m"}}, func(llm.Delta) {})
				ErrorContains(t, err, c.want)
				Equal(t, commandWords.FindString(err.Error()), "")
			})
		}
	}
}

// Many messages need a rare fault to show, so this reads every string in the source of the clients.
func TestNoStringOfTheClientsSpeaksOfTheCommand(t *testing.T) {
	for _, pattern := range []string{"*.go", "../internal/provider/*/*.go"} {
		paths, err := filepath.Glob(pattern)
		if err != nil || len(paths) == 0 {
			t.Fatalf("no source matches %s: %v", pattern, err)
		}
		for _, path := range paths {
			if strings.HasSuffix(path, "_test.go") {
				continue
			}
			for _, text := range stringsIn(t, path) {
				// Converse's own field has the name of the one in models.json.
				if commandWords.MatchString(text) && text != `"maxTokens"` {
					t.Errorf("%s has %s; let the command supply that through server.Remedies", path, text)
				}
			}
		}
	}
}

// stringsIn returns the string literals of a Go file.
func stringsIn(t *testing.T, path string) []string {
	source, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile(path, -1, len(source)), source, nil, 0)
	var literals []string
	for {
		_, kind, text := s.Scan()
		switch kind {
		case token.EOF:
			return literals
		case token.STRING:
			literals = append(literals, text)
		}
	}
}
