package eval

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/eval/gateway"
	"github.com/pith/pith/internal/models/catalog"
)

// agentFolders are where pith and Pi keep their files, from the home folder.
var agentFolders = []string{".pith", ".pi/agent"}

// inheritedSettings are those of the user's settings that an agent gets. They shape the conversation, and name no file or secret.
var inheritedSettings = []string{
	"thinkingBudgets", "defaultTools", "compaction", "cacheWarming", "oldThinking", "loopBreaker",
	"callHelp", "syntaxCheck", "testCommand", "goal",
}

// homeFiles are the configuration in an agent's home folder. They name one model, at the gateway, and hold no key.
type homeFiles struct{ models, settings []byte }

func newHomeFiles(user *config.User, m *model) (homeFiles, error) {
	described := m.choice.Model()
	provider, err := providerEntry(user, m)
	if err != nil {
		return homeFiles{}, err
	}
	id := described.Provider
	if id == catalog.Own { // The agent must not try to run the model itself.
		id = "local"
	}
	settings, err := userSettings(user)
	if err != nil {
		return homeFiles{}, err
	}
	settings.Set("defaultProvider", jsonio.MustMarshal(id))
	settings.Set("defaultModel", jsonio.MustMarshal(described.ID))
	if m.choice.Thinking != "" {
		settings.Set("defaultThinkingLevel", jsonio.MustMarshal(m.choice.Thinking))
	}
	models := map[string]map[string]jsonio.Object{"providers": {id: provider}}
	return homeFiles{models: jsonio.MustMarshal(models), settings: jsonio.MustMarshal(settings)}, nil
}

// userFiles returns the roots of the user's files of one name, the one that wins first.
func userFiles(user *config.User, name string) ([]jsonfile.Value, error) {
	var roots []jsonfile.Value
	for _, dir := range []string{user.Dir, user.PiDir} {
		if dir == "" {
			continue
		}
		file, err := jsonfile.Read(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		roots = append(roots, file.Root())
	}
	return roots, nil
}

func userSettings(user *config.User) (jsonio.Object, error) {
	roots, err := userFiles(user, "settings.json")
	var settings jsonio.Object
	for _, root := range slices.Backward(roots) {
		for key, value := range root.Fields() {
			if !slices.Contains(inheritedSettings, key) {
				continue
			}
			if !value.IsObject() {
				settings.Set(key, value.Raw())
				continue
			}
			var merged jsonio.Object
			_ = jsonio.Unmarshal(settings.Get(key), &merged) // The layer beneath may have none.
			for field, inner := range value.Fields() {
				merged.Set(field, inner.Raw())
			}
			settings.Set(key, jsonio.MustMarshal(merged))
		}
	}
	return settings, err
}

// providerEntry returns the model's provider as the user wrote it, so that each agent fills in its own defaults.
func providerEntry(user *config.User, m *model) (jsonio.Object, error) {
	described := m.choice.Model()
	roots, err := userFiles(user, "models.json")
	if err != nil {
		return nil, err
	}
	var provider, entry jsonio.Object
	for _, root := range roots {
		written := root.Get("providers").Get(described.Provider)
		if !written.IsObject() {
			continue
		}
		provider = withoutAccess(written)
		for _, listed := range written.Get("models").Elements() {
			if listed.Get("id").Text() == described.ID {
				entry = withoutAccess(listed)
			}
		}
		if override := written.Get("modelOverrides").Get(described.ID); override.IsObject() {
			provider.Set("modelOverrides", jsonio.MustMarshal(map[string]jsonio.Object{described.ID: withoutAccess(override)}))
		}
		break
	}
	provider.Set("baseUrl", jsonio.MustMarshal(m.upstream.InsideURL()))
	provider.Set("apiKey", jsonio.MustMarshal(gateway.Key))
	if entry == nil && m.isCloud() {
		return provider, nil
	}
	if entry == nil {
		// Pi does not ask a server for its models.
		entry.Set("id", jsonio.MustMarshal(described.ID))
		if described.ContextWindow > 0 {
			entry.Set("contextWindow", jsonio.MustMarshal(described.ContextWindow))
		}
	}
	provider.Set("api", jsonio.MustMarshal(described.API))
	provider.Set("models", jsonio.MustMarshal([]jsonio.Object{entry}))
	return provider, nil
}

// withoutAccess returns the fields of a provider or a model, less its address, its credentials and its lists of models.
func withoutAccess(object jsonfile.Value) jsonio.Object {
	dropped := []string{"baseUrl", "apiKey", "headers", "oauth", "models", "modelOverrides"}
	var kept jsonio.Object
	for key, value := range object.Fields() {
		if !slices.Contains(dropped, key) {
			kept.Set(key, value.Raw())
		}
	}
	return kept
}

// write makes a home folder in which both pith and Pi find the files.
func (f homeFiles) write(home string) error {
	for _, folder := range agentFolders {
		dir := filepath.Join(home, folder)
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, "models.json"), f.models, 0o600); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, "settings.json"), f.settings, 0o600); err != nil {
			return err
		}
	}
	return nil
}
