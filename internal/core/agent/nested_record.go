package agent

import (
	"encoding/json"
	"slices"
	"sync"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/tool/callctx"
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/llm"
)

// The limits of a record are Pi's.
const (
	maxRecordedCalls     = 256
	maxRecordedArguments = 8 << 10
	maxRecordedTotal     = 32 << 10
	maxRecordedError     = 500
)

const maxRecordedWrites = 4096

// nestedRecord collects the calls that are made within one call of the model's, at any depth.
type nestedRecord struct {
	mu    sync.Mutex
	calls []*callctx.RecordedCall
	// size is that of the arguments that are kept, and lossy says that something was left out.
	size  int
	lossy bool
	// These are as in [callctx.Record].
	later   int
	written []string
}

// begin adds a call. It returns nil if there is no room for it.
func (r *nestedRecord) begin(call llm.Block) *callctx.RecordedCall {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.calls) == maxRecordedCalls {
		r.lossy = true
		r.later++
		return nil
	}
	entry := &callctx.RecordedCall{ID: call.ID, Name: call.Name}
	size := len(call.Arguments)
	if size > maxRecordedArguments || r.size+size > maxRecordedTotal {
		entry.ArgumentsBytes = size
		r.lossy = true
	} else {
		entry.Arguments = call.Arguments
		r.size += size
	}
	r.calls = append(r.calls, entry)
	return entry
}

func (r *nestedRecord) finish(entry *callctx.RecordedCall, result *llm.Message) {
	var details struct {
		Written string `json:"written"`
	}
	_ = jsonio.Unmarshal(result.Details, &details) // Most results have no such mark.
	r.mu.Lock()
	defer r.mu.Unlock()
	if details.Written != "" && !result.IsError && len(r.written) < maxRecordedWrites {
		r.written = append(r.written, details.Written)
	}
	if entry == nil {
		return
	}
	entry.Status = callctx.StatusOK
	entry.DurationMs = result.DurationMs
	if result.IsError {
		entry.Status = callctx.StatusError
		entry.Error = output.Prefix(result.Content.Text(), maxRecordedError)
	}
}

func (r *nestedRecord) writtenSoFar() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clip(r.written)
}

// encode returns the value for [llm.Message.NestedCalls], which is nil if there were no calls.
func (r *nestedRecord) encode() json.RawMessage {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.calls) == 0 {
		return nil
	}
	record := callctx.Record{Complete: !r.lossy, Later: r.later, Written: r.written}
	for _, call := range r.calls {
		record.Calls = append(record.Calls, *call)
	}
	return jsonio.MustMarshal(record)
}
