package codemode

import (
	"encoding/json"
	"maps"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/feature/codemode/protocol"
)

// storeKey is Pi's, so that each program finds what the other's scripts have stored.
const storeKey = "codemode-store"

// loadStore returns the values that the scripts on the active branch have left.
func loadStore(agent *feature.Agent) map[string]json.RawMessage {
	values := map[string]json.RawMessage{}
	for _, data := range agent.Log.BranchData(storeKey) {
		var changes protocol.StoreChanges
		if jsonio.Unmarshal(data, &changes) != nil {
			continue
		}
		for _, key := range changes.Delete {
			delete(values, key)
		}
		maps.Copy(values, changes.Set)
	}
	return values
}

func saveStore(agent *feature.Agent, changes protocol.StoreChanges) error {
	if len(changes.Set) == 0 && len(changes.Delete) == 0 {
		return nil
	}
	return agent.Session.StoreData(storeKey, changes)
}
