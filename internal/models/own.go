package models

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/models/catalog"
	"github.com/pith/pith/internal/models/huggingface"
	"github.com/pith/pith/internal/models/localmodel"
)

// Runner runs the models that are pith's own.
func (mgr *Manager) Runner() *localmodel.Runner { return mgr.runner }

// OwnModel returns the model that pith would run for a name, and neither loads nor downloads it. The name is a file, a name on
// the hub, an id or a part of one. No name means the default model if that is pith's to run, and else the last one added.
func (mgr *Manager) OwnModel(name string) (config.LocalModel, error) {
	known, err := mgr.user.LocalModels()
	if err != nil {
		return config.LocalModel{}, err
	}
	name, _ = catalog.SplitThinking(name)
	present := slices.DeleteFunc(slices.Clone(known), func(m config.LocalModel) bool { return !m.Present() })
	switch {
	case strings.HasPrefix(name, huggingface.Prefix):
		ref, err := huggingface.ParseRef(name)
		if err != nil {
			return config.LocalModel{}, err
		}
		if m, found := downloadedFor(ref, known); found {
			return m, nil
		}
		return config.LocalModel{}, fmt.Errorf("%s is not downloaded; first run pith --model %[1]s", name)
	case mgr.namesLocal(name):
		m := identify(config.LocalModel{File: mgr.Abs(name)}, known)
		return m, localmodel.CheckFile(m.File)
	case len(present) == 0:
		return config.LocalModel{}, errors.New("pith runs no model of its own yet; name a GGUF file, or get a model with /local")
	case name != "":
		return modelNamed(name, present)
	}
	settings := mgr.Settings()
	isDefault := func(m config.LocalModel) bool {
		return settings.DefaultProvider == catalog.Own && m.ID == settings.DefaultModel
	}
	if i := slices.IndexFunc(present, isDefault); i >= 0 {
		return present[i], nil
	}
	return present[len(present)-1], nil
}

// modelNamed returns the model whose id is name, or else the only one whose id holds it.
func modelNamed(name string, models []config.LocalModel) (config.LocalModel, error) {
	wanted := strings.TrimPrefix(strings.ToLower(name), catalog.Own+"/")
	var ids []string
	var matches []config.LocalModel
	for _, m := range models {
		id := strings.ToLower(m.ID)
		if id == wanted {
			return m, nil
		}
		if strings.Contains(id, wanted) {
			matches = append(matches, m)
		}
		ids = append(ids, m.ID)
	}
	if len(matches) == 1 {
		return matches[0], nil
	}
	return config.LocalModel{}, fmt.Errorf("%q does not name one of the models that pith runs itself; those are %s", name, plain.List(ids, 10))
}
