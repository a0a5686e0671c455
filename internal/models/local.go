package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/models/catalog"
	"github.com/pith/pith/internal/models/huggingface"
	"github.com/pith/pith/internal/models/localmodel"
)

// Guide is the front end's part in getting a model to run here.
type Guide struct {
	// Busy says what is going on; "" when that is over.
	Busy func(text string)
	// Agree asks for consent, and Run gives a command the terminal. Both are nil
	// if there is nobody at one.
	Agree func(ctx context.Context, title, body, yes string) bool
	Run   func(*exec.Cmd) error
}

// ErrDeclined is the error after the user has said no.
var ErrDeclined = errors.New("the model was not downloaded")

// namesLocal reports whether a --model pattern is for pith to run. A server's
// own id can end in .gguf too, so a bare name counts only if the file is there.
func (mgr *Manager) namesLocal(name string) bool {
	if strings.HasPrefix(name, huggingface.Prefix) {
		return true
	}
	if !strings.EqualFold(filepath.Ext(name), ".gguf") {
		return false
	}
	_, err := os.Stat(mgr.Abs(name))
	start, _, _ := strings.Cut(filepath.ToSlash(name), "/")
	return !errors.Is(err, fs.ErrNotExist) || slices.Contains([]string{".", "..", "~"}, start)
}

// AddLocal starts a GGUF file, or a model from the hub, and keeps it among the
// models. It returns the id, whose provider is [catalog.Own].
func (mgr *Manager) AddLocal(ctx context.Context, name string) (id string, err error) {
	defer mgr.Guide.Busy("")
	known, err := mgr.user.LocalModels()
	if err != nil {
		return "", err
	}
	m := config.LocalModel{File: mgr.Abs(name)}
	if strings.HasPrefix(name, huggingface.Prefix) {
		m, err = mgr.fromHub(ctx, name, known)
	} else {
		err = localmodel.CheckFile(m.File)
	}
	if err != nil {
		return "", err
	}
	m = identify(m, known)
	if err := mgr.serve(ctx, m); err != nil {
		return "", err
	}
	if !slices.ContainsFunc(known, func(k config.LocalModel) bool { return k.ID == m.ID && k.File == m.File && k.Source == m.Source }) {
		if err := mgr.user.SaveLocalModel(m); err != nil {
			return "", err
		}
	}
	mgr.Catalog().AddOwn(m)
	return m.ID, nil
}

// identify gives a model the id and arguments that its file had before, or else a free id.
func identify(m config.LocalModel, known []config.LocalModel) config.LocalModel {
	if i := slices.IndexFunc(known, func(k config.LocalModel) bool { return k.File == m.File }); i >= 0 {
		m.ID = known[i].ID
		m.Args = known[i].Args
		m.Source = cmp.Or(m.Source, known[i].Source)
		return m
	}
	// To llama-server a comma parts two names.
	name := cmp.Or(strings.ReplaceAll(huggingface.Stem(filepath.Base(m.File)), ",", "-"), "model")
	m.ID = name
	// An entry whose file is absent can be replaced, unless it has arguments: the file may be on a drive that is not mounted.
	taken := func(k config.LocalModel) bool { return k.ID == m.ID && (k.Present() || len(k.Args) > 0) }
	for n := 2; slices.ContainsFunc(known, taken); n++ {
		m.ID = fmt.Sprint(name, "-", n)
	}
	return m
}

// serve returns once a model of pith's own is ready.
func (mgr *Manager) serve(ctx context.Context, m config.LocalModel) error {
	defer mgr.Guide.Busy("")
	if mgr.Guide.Agree != nil {
		if _, err := mgr.llamaServer(ctx); err != nil {
			return err
		}
	}
	mgr.Guide.Busy("Loading " + m.ID)
	err := mgr.runner.Start(ctx, m)
	if err != nil {
		mgr.runner.Release() // The model may still be loading.
	}
	return err
}

// prepare starts the server of a model that is about to be used, if it is
// pith's to run, and lets go of the one that is no longer needed.
func (mgr *Manager) prepare(ctx context.Context, entry *catalog.Entry) error {
	if entry.IsVirtual() {
		return nil // It may route to the model that is running.
	}
	m, own := entry.Own()
	if !own {
		mgr.runner.Release()
		return nil
	}
	if err := mgr.serve(ctx, m); err != nil {
		return err
	}
	return mgr.Catalog().DescribeOwn(ctx, entry)
}

// Machine measures this machine. It needs llama-server, which knows the GPUs.
func (mgr *Manager) Machine(ctx context.Context) (localmodel.Machine, error) {
	program, err := mgr.llamaServer(ctx)
	if err != nil {
		return localmodel.Machine{}, err
	}
	mgr.Guide.Busy("Measuring this machine")
	return program.Measure(ctx), ctx.Err()
}
