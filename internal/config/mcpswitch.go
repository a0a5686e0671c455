package config

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/mcp/hub"
)

// Entries are copied from one program's file to another's, and those programs have several
// words for turning a server or its tools off. Each is honoured, in any case of letters.

func foldKey(key string) string { return strings.ToLower(strings.ReplaceAll(key, "_", "")) }

func isOnKey(key string) bool {
	return slices.Contains([]string{"enabled", "enable", "active", "isactive"}, foldKey(key))
}

func isOffKey(key string) bool {
	return slices.Contains([]string{"disabled", "disable", "isdisabled"}, foldKey(key))
}

func isHiddenToolsKey(key string) bool {
	return slices.Contains([]string{"disabledtools", "excludetools"}, foldKey(key))
}

// isTuningKey reports whether a key says only how a server is offered, and not how it is reached.
func isTuningKey(key string) bool {
	if key == "exposure" || key == "toolExposure" {
		return true
	}
	return isOnKey(key) || isOffKey(key) || isHiddenToolsKey(key)
}

// readSwitches applies the keys that turn a server or its tools off. If two of them disagree, off wins.
func readSwitches(s *MCPServer, entry jsonfile.Value) {
	var turnsOff []bool
	var hidden []hub.Rule
	for key, v := range entry.Fields() {
		switch {
		case isOnKey(key):
			turnsOff = append(turnsOff, !v.Bool())
		case isOffKey(key):
			turnsOff = append(turnsOff, v.Bool())
		case isHiddenToolsKey(key):
			for _, name := range v.Texts() {
				hidden = append(hidden, hub.Rule{Tool: name, Exposure: hub.Hidden})
			}
		}
	}
	if len(turnsOff) > 0 {
		s.Disabled = slices.Contains(turnsOff, true)
	}
	s.Rules = append(hidden, s.Rules...)
}

// dropOtherSwitches removes the keys of an entry that could contradict its "enabled".
func dropOtherSwitches(path, server string) error {
	f, err := jsonfile.Read(path)
	if err != nil {
		return err
	}
	for key := range f.Root().Get(mcpServersKey).Get(server).Fields() {
		if key == "enabled" || !isOnKey(key) && !isOffKey(key) {
			continue
		}
		if err := jsonfile.Delete(path, mcpServersKey, server, key); err != nil {
			return err
		}
	}
	return nil
}
