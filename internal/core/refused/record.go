package refused

import (
	"slices"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/llm"
)

// entryType is that of the custom entries in which a session keeps lists of records.
const entryType = "pith.refused"

// record says that a model is sent a placeholder in place of a block.
type record struct {
	Model string `json:"model"`
	// Timestamp is that of the block's message, so an image that is attached or read
	// again gets a new chance. Block is its index in that message.
	Timestamp   int64  `json:"timestamp"`
	Block       int    `json:"block"`
	Checksum    uint32 `json:"checksum"`
	Placeholder string `json:"note"`
}

// load reads the session's records, the first time. The caller holds f.mu.
func (f *Filter) load(log *history.Log) {
	if f.records != nil {
		return
	}
	f.records = map[int64][]record{}
	if log == nil {
		return
	}
	for _, data := range log.RecentData(entryType) {
		var records []record
		if jsonio.Unmarshal(data, &records) == nil { // A damaged entry costs one refused request.
			f.add(records)
		}
	}
}

func (f *Filter) add(records []record) {
	for _, r := range records {
		f.records[r.Timestamp] = append(f.records[r.Timestamp], r)
	}
}

// recorded returns the omissions that earlier refusals call for. The caller holds f.mu.
func (f *Filter) recorded(req *llm.Request) []omission {
	if len(f.records) == 0 {
		return nil
	}
	var omissions []omission
	for _, p := range piecesOf(req) {
		records := f.records[p.Timestamp]
		at := slices.IndexFunc(records, func(r record) bool {
			return r.Block == p.blockIndex && r.Model == req.Model.String() && r.Checksum == p.checksum()
		})
		if at >= 0 {
			omissions = append(omissions, omission{p, records[at].Placeholder})
		}
	}
	return omissions
}

// keep makes omissions hold for every later request to a model.
func (f *Filter) keep(log *history.Log, model llm.Model, omissions []omission) {
	records := make([]record, len(omissions))
	for i, o := range omissions {
		records[i] = record{
			Model:       model.String(),
			Timestamp:   o.Timestamp,
			Block:       o.blockIndex,
			Checksum:    o.checksum(),
			Placeholder: o.placeholder,
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.add(records)
	f.memo = new(llm.Memo)
	if log != nil {
		_ = log.StoreData(entryType, records) // If the session cannot be saved, storing the reply says so.
	}
}

// failedAt returns when the last reply of the context began if it failed, and otherwise zero.
func failedAt(log *history.Log) int64 {
	if log == nil {
		return 0
	}
	for _, m := range slices.Backward(log.Messages()) {
		switch {
		case m.StopReason == llm.StopError:
			return m.Timestamp
		case m.Role == llm.RoleAssistant && !m.Failed():
			return 0
		}
	}
	return 0
}
