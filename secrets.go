package pith

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/pith/pith/internal/secret"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

// secrets implements [Options.Secrets]. It may be nil.
type secrets func() []string

func (s secrets) list() []string {
	if s == nil {
		return nil
	}
	return s()
}

func (s *Session) mask(text string) string { return secret.Mask(text, secrets(s.opts.Secrets).list()) }

func (s secrets) maskResult(result *tool.Result) {
	list := s.list()
	if len(list) == 0 {
		return
	}
	result.Content = slices.Clone(result.Content)
	for i, block := range result.Content {
		if block.Type == llm.BlockText {
			result.Content[i].Text = secret.Mask(block.Text, list)
		}
	}
	result.Details = []byte(secret.Mask(string(result.Details), list))
}

// refuseMasks keeps a model that rewrites a file from replacing a secret there with its mask.
func (s secrets) refuseMasks(_ context.Context, call tool.Call) error {
	arguments := string(call.Arguments)
	if !strings.Contains(arguments, secret.MaskStart) { // listing the secrets may read files
		return nil
	}
	if slices.ContainsFunc(s.list(), func(value string) bool { return strings.Contains(arguments, secret.MaskOf(value)) }) {
		return errors.New("the call holds the mask of a secret, which is not its value; leave that text as it is, and edit around it")
	}
	return nil
}
