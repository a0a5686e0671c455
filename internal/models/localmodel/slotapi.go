package localmodel

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/pith/pith/internal/base/jsonio"
)

// get starts a request to the server, which is a POST if there is a body. The caller closes the answer.
func (s serverInfo) get(ctx context.Context, path string, body any) (io.ReadCloser, error) {
	method := http.MethodGet
	var content io.Reader
	if body != nil {
		method = http.MethodPost
		content = bytes.NewReader(jsonio.MustMarshal(body))
	}
	req, err := http.NewRequestWithContext(ctx, method, "http://"+s.Address+path, content)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+s.Key)
	req.Header.Set("Content-Type", "application/json")
	resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode != http.StatusOK {
		defer resp.Body.Close()
		// If the body cannot be read, the status alone will do.
		text, _ := io.ReadAll(io.LimitReader(resp.Body, 1<<10))
		return nil, fmt.Errorf("%s answered %s: %s", path, resp.Status, text)
	}
	return resp.Body, nil
}

// call makes a request to the server, and decodes its answer.
func (s serverInfo) call(ctx context.Context, path string, body, answer any) error {
	content, err := s.get(ctx, path, body)
	if err != nil {
		return err
	}
	defer content.Close()
	return jsonio.Read(content, answer)
}

// serverProps is what /props says about the slots.
type serverProps struct {
	Slots int    `json:"total_slots"`
	Build string `json:"build_info"`
	// Sleeping says that the server has unloaded the model, and with it all that it had read.
	Sleeping bool `json:"is_sleeping"`
}

// slotStatus is what /slots says about one slot.
type slotStatus struct {
	ID   int  `json:"id"`
	Busy bool `json:"is_processing"`
	// Task is the number of the slot's latest request, or nil if it has had none.
	Task *int `json:"id_task"`
}

// task returns the number of the slot's latest request, or -1.
func (s slotStatus) task() int {
	if s.Task == nil {
		return -1
	}
	return *s.Task
}

func (s serverInfo) slotStatuses(ctx context.Context) ([]slotStatus, error) {
	var statuses []slotStatus
	err := s.call(ctx, "/slots", nil, &statuses)
	return statuses, err
}

// saveSlot has the server write a slot to a file in its --slot-save-path. If the slot is at work, that waits until it is done.
func (s serverInfo) saveSlot(ctx context.Context, slot int, file string) (tokens int, size int64, err error) {
	var answer struct {
		Tokens int   `json:"n_saved"`
		Size   int64 `json:"n_written"`
	}
	err = s.call(ctx, fmt.Sprintf("/slots/%d?action=save", slot), map[string]string{"filename": file}, &answer)
	return answer.Tokens, answer.Size, err
}

// restoreSlot has the server read a file into a slot. What the slot held is lost, even if this fails.
func (s serverInfo) restoreSlot(ctx context.Context, slot int, file string) error {
	return s.call(ctx, fmt.Sprintf("/slots/%d?action=restore", slot), map[string]string{"filename": file}, new(struct{}))
}

// clearSlot makes the server move the conversation of one slot to its prompt cache. The server has no endpoint for that, but does it
// for any prompt that is unlike those in the slots.
func (s serverInfo) clearSlot(ctx context.Context) error {
	return s.call(ctx, "/completion", map[string]any{"prompt": ".", "n_predict": 1}, new(struct{}))
}
