package config

import (
	"time"

	"github.com/pith/pith/internal/base/jsonfile"
)

// featureSettings belong to features, which have yet to declare them. To move one, declare it in its feature
// without "field", read it with In, and delete its field from [Settings] and from user_test.go.
var featureSettings = []Descriptor{
	Setting[int]{
		Key:     "backgroundAfterSeconds",
		Default: 120,
		Min:     1,
		Max:     1 << 20,
		field:   func(s *Settings) *int { return &s.BackgroundAfterSeconds },
	},
	Setting[bool]{
		Key:      "executor.acceptUnattended",
		UserOnly: true,
		field:    func(s *Settings) *bool { return &s.ExecutorAcceptUnattended },
	},
	Setting[map[string]string]{
		Key:      "modelAliases",
		UserOnly: true,
		Read:     readModelAliases,
		Merge:    MergeMaps[string, string],
		field:    func(s *Settings) *map[string]string { return &s.ModelAliases },
	},
	Setting[int]{
		Key:   "subagents.slots",
		Min:   1,
		field: func(s *Settings) *int { return &s.SubagentSlots },
	},
	Setting[string]{
		Key:      "webSearch.searxng",
		UserOnly: true,
		Read:     ReadBaseURL,
		field:    func(s *Settings) *string { return &s.SearXNG },
	},
	Setting[bool]{
		Key:     "checkpoints.enabled",
		Default: true,
		field:   func(s *Settings) *bool { return &s.Checkpoints.Enabled },
	},
	Setting[int]{
		Key:      "checkpoints.retentionDays",
		Default:  30,
		Min:      1,
		Max:      36500,
		UserOnly: true,
		field:    func(s *Settings) *int { return &s.Checkpoints.RetentionDays },
	},
	Setting[int]{
		Key:      "checkpoints.maxSizeMB",
		Default:  2048,
		Min:      1,
		Max:      1 << 30,
		UserOnly: true,
		field:    func(s *Settings) *int { return &s.Checkpoints.MaxSizeMB },
	},
	Setting[int]{
		Key:     "extensionTimeoutSeconds",
		Default: 60,
		Min:     1,
		Max:     1 << 20,
		field:   func(s *Settings) *int { return &s.ExtensionTimeoutSeconds },
	},
}

func readModelAliases(v jsonfile.Value) map[string]string {
	aliases := map[string]string{}
	for alias, model := range v.Fields() {
		aliases[alias] = model.Text()
	}
	return aliases
}

// Checkpoints says whether the files are kept before each prompt, and within what bounds.
type Checkpoints struct {
	Enabled                  bool
	RetentionDays, MaxSizeMB int
}

// Retention is how long checkpoints and saved output are kept.
func (c Checkpoints) Retention() time.Duration {
	return time.Duration(c.RetentionDays) * 24 * time.Hour
}
