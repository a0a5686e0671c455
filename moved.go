package pith

import (
	"context"

	"github.com/pith/pith/llm"
)

//go:fix inline
type aside = summaryRequest

//go:fix inline
func (s *Session) askAside(ctx context.Context, summary summaryRequest) (*llm.Message, error) {
	return s.askForSummary(ctx, summary)
}

// request serves only tree.go, which needs no more than s.log.Prompt().Messages.
func (s *Session) request() (*llm.Request, llm.Provider) {
	config := s.config.Load()
	return s.newRequest(config), config.provider
}
