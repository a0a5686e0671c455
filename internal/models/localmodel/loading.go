package localmodel

import (
	"bytes"
	"context"

	"github.com/pith/pith/internal/base/jsonio"
)

// watchLoading sends the percentage of the model that a server has loaded, until that is done or ctx ends.
// A build that does not report its progress sends nothing.
func (s serverInfo) watchLoading(ctx context.Context, percentages chan<- int) {
	events, err := s.get(ctx, "/models/sse", nil)
	if err != nil {
		return
	}
	defer events.Close()
	for lines := jsonio.Lines(events, 1<<20); lines.Scan(); {
		var event struct {
			Data struct {
				Progress struct {
					Stage string  `json:"current"`
					Value float64 `json:"value"`
				} `json:"progress"`
			} `json:"data"`
		}
		err := jsonio.Unmarshal(bytes.TrimPrefix(lines.Bytes(), []byte("data:")), &event)
		// A draft or a projector follows the model, and takes little time beside it.
		if err != nil || event.Data.Progress.Stage != "text_model" {
			continue
		}
		select {
		case percentages <- int(100 * event.Data.Progress.Value):
		case <-ctx.Done():
			return
		}
	}
}
