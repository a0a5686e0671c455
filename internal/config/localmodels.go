package config

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/config/disk"
)

// localModelsFile exists only in pith's own folder. A project cannot have one, since it holds a program's arguments.
const localModelsFile = "local-models.json"

// LocalModel is a GGUF file, and how to serve it.
type LocalModel struct {
	ID   string `json:"-"`
	File string `json:"file"`
	// Source is the name on the hub that it was fetched by, if it was.
	Source string `json:"source,omitempty"`
	// Args are further arguments for llama-server.
	Args []string `json:"args,omitempty"`
}

// Present reports whether the model's file is still there.
func (m LocalModel) Present() bool {
	return disk.Exists(m.File)
}

// LocalModels returns the models that pith runs itself, in the order in which they were added.
func (u *User) LocalModels() ([]LocalModel, error) {
	f, err := jsonfile.Read(filepath.Join(u.Dir, localModelsFile))
	if err != nil {
		return nil, err
	}
	var models []LocalModel
	for id, entry := range f.Root().Fields() {
		if !entry.IsObject() || id == "" || entry.Get("file").Text() == "" {
			entry.Failf(`must look like {"file": "~/models/qwen.gguf", "args": ["--ctx-size", "65536"]}`)
			continue
		}
		m := LocalModel{ID: id, File: disk.Resolve(entry.Get("file").Text(), u.Dir, u.Home)}
		for name, v := range entry.Fields() {
			switch name {
			case "file":
			case "source":
				m.Source = v.Text()
			case "args":
				m.Args = v.Texts()
			default:
				v.Failf(`is not known; a model has "file", "args" and "source"`)
			}
		}
		models = append(models, m)
	}
	return models, f.Err()
}

// SaveLocalModel adds a model to [User.LocalModels], or replaces the one with its id.
func (u *User) SaveLocalModel(m LocalModel) error {
	return jsonfile.Set(filepath.Join(u.Dir, localModelsFile), []string{m.ID}, m, (*jsonfile.File).Err)
}

// AddServer adds a provider to models.json, and returns its id: name, unless that is taken.
func (u *User) AddServer(name, baseURL string) (id string, err error) {
	providers, _, err := u.Providers(nil)
	if err != nil {
		return "", err
	}
	isTaken := func(id string) bool {
		// A key that is stored under the id is for another server.
		return slices.ContainsFunc(providers, func(p Provider) bool { return p.ID == id }) || !u.StoredKey(id).IsZero()
	}
	id = name
	for n := 2; isTaken(id); n++ {
		id = fmt.Sprint(name, "-", n)
	}
	return id, jsonfile.Set(filepath.Join(u.Dir, "models.json"), []string{"providers", id, "baseUrl"}, baseURL, (*jsonfile.File).Err)
}

// TypedKey returns the key that text would give after [User.SaveKey].
func (u *User) TypedKey(text string) Secret { return parseSecret(text, "the key", u.env) }
