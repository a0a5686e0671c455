package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/models/localmodel"
	"github.com/pith/pith/sandbox"
)

// CheckModel describes the model that a new session would get, or says why that is
// of no use. It loads no model and sends no prompt, which would push a cache out.
func (a *App) CheckModel(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	if a.namesLocal(a.Model.Pattern) {
		return "", errors.New("that model would have to be loaded; run it once with pith --model, and then name it as pith --list-models does")
	}
	a.catalog.Retry.Disabled = true
	settings := a.Settings()
	choice, err := a.chooseModel(ctx, history.Selection{}, settings)
	if errors.Is(err, context.DeadlineExceeded) {
		return "", errors.New("the server has not answered in 30 seconds; see its log")
	} else if err != nil {
		return "", a.catalog.WithRemedy(err, "")
	}
	model := choice.Model()
	if a.Model.Pattern == "" && len(a.scope) == 0 && settings.DefaultModel != "" && model.ID != settings.DefaultModel {
		return "", fmt.Errorf("the default model %s is not available, so %s would be used; start its server, or choose with /model", settings.DefaultModel, model)
	}
	if own, ok := choice.Own(); ok {
		_, err := a.runner.Program(ctx)
		return fmt.Sprintf("%s, run here from %s", model, own.File), errors.Join(err, localmodel.CheckFile(own.File))
	}
	return a.catalog.Check(ctx, choice.Entry)
}

// CheckSandbox runs a command where the tools would.
func (a *App) CheckSandbox(ctx context.Context) (string, error) {
	chosen := a.Settings().Sandboxes.Choose(a.Sandbox)
	var opts pith.Options
	opened, err := a.provideSandbox(ctx, &a.current, chosen, nil, &opts)
	if err != nil {
		return "", err
	}
	var output strings.Builder
	code, err := opts.Sandbox.Run(ctx, sandbox.Command{Script: "true", Stdout: &output, Stderr: &output})
	if err == nil && code != 0 {
		err = fmt.Errorf("it exits with %d: %.300s", code, strings.TrimSpace(output.String()))
	}
	if err != nil {
		err = fmt.Errorf("the command true fails (%w); check the settings shellPath and shellCommandPrefix", err)
	}
	state := opened.description()
	if chosen.Use == config.SandboxOff {
		state = "off, so commands run with your rights; to try one: pith doctor --sandbox local"
	}
	return state, errors.Join(err, opened.closeUnless(nil))
}

// CheckStore names the folder for this directory's sessions, or says why none could be saved.
func (a *App) CheckStore() (string, error) {
	folder := filepath.Dir(a.pathFor(a.childHeader("")))
	nearest := folder
	for !disk.Exists(nearest) && filepath.Dir(nearest) != nearest {
		nearest = filepath.Dir(nearest)
	}
	trial, err := os.CreateTemp(nearest, ".trial")
	if err == nil {
		_, err = trial.WriteString("x")
		err = errors.Join(err, trial.Close(), os.Remove(trial.Name()))
	}
	if err != nil {
		return "", fmt.Errorf("%w\nMake %s a folder that you can write to, or name another in the setting sessionDir", err, nearest)
	}
	return folder, nil
}
