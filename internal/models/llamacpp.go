package models

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/models/huggingface"
	"github.com/pith/pith/internal/models/localmodel"
	"github.com/pith/pith/internal/models/localmodel/release"
)

// llamaServer finds the program. If there is none, or it wastes the machine, the user is offered llama.cpp's own build.
func (mgr *Manager) llamaServer(ctx context.Context) (localmodel.Program, error) {
	program, err := mgr.runner.Program(ctx)
	if mgr.Offline {
		return program, err
	}
	if missing, ok := errors.AsType[*localmodel.NoProgramError](err); ok && mgr.Guide.Agree != nil {
		return mgr.offerFirstBuild(ctx, missing)
	}
	if err != nil || mgr.runner.Chosen(program) {
		return program, err
	}
	if mgr.offeredBuild.Swap(true) {
		return program, nil
	}
	if err := mgr.offerBetterBuild(ctx, program); err != nil && ctx.Err() == nil {
		mgr.Notify(fmt.Sprintf("%s stays in use: %v", plain.Path(program[0], mgr.user.Home), err))
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return mgr.runner.Program(ctx)
}

// offerFirstBuild tries llama.cpp's own builds, and then a package manager.
func (mgr *Manager) offerFirstBuild(ctx context.Context, missing *localmodel.NoProgramError) (localmodel.Program, error) {
	in, err := mgr.newInstall(ctx)
	if err != nil {
		return nil, err
	}
	if !mgr.Guide.Agree(ctx, "Install llama.cpp?", "Its server runs the model. "+mgr.describeInstall(in), "Install it") {
		return nil, missing
	}
	mgr.offeredBuild.Store(true)
	build, _, failure := mgr.install(ctx, in)
	if failure == nil || ctx.Err() != nil {
		return build.Program, failure
	}
	if missing.Installer == nil {
		return nil, fmt.Errorf("%w\nTo install it another way:\n  %s", failure, missing.Command())
	}
	mgr.Notify("llama.cpp's own build is not installed: " + failure.Error())
	title := fmt.Sprintf("Install llama.cpp with %s?", missing.Installer.Manager())
	if !mgr.Guide.Agree(ctx, title, "That build may be slower. The command is: "+missing.Command(), "Install it") {
		return nil, missing
	}
	program, err := mgr.runInstaller(ctx, missing.Installer)
	if err == nil && errors.Is(failure, localmodel.ErrNoBuild) {
		err = mgr.runner.Accept(program)
	}
	return program, err
}

func (mgr *Manager) runInstaller(ctx context.Context, installer localmodel.Installer) (localmodel.Program, error) {
	install := exec.CommandContext(ctx, installer[0], installer[1:]...)
	install.Env = mgr.Environ
	if err := mgr.Guide.Run(install); err != nil {
		return nil, fmt.Errorf("%s failed (%w); https://llama.app has other ways to install llama.cpp", installer, err)
	}
	program, err := mgr.runner.Program(ctx)
	if err != nil {
		return nil, errors.New("llama.cpp is installed, but llama-server is not on PATH yet; start pith again in a new terminal")
	}
	return program, nil
}

// offerBetterBuild judges a program that pith has not installed. The outcome is
// remembered, unless a download has failed or there was nobody to ask.
func (mgr *Manager) offerBetterBuild(ctx context.Context, program localmodel.Program) error {
	defer mgr.Guide.Busy("")
	in, err := mgr.newInstall(ctx)
	if err != nil {
		return err
	}
	in.OnlyBetter = true
	mgr.Guide.Busy("Checking llama.cpp")
	build, err := program.Inspect(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	problem := fmt.Sprintf("%s is broken: %v.", plain.Path(program[0], mgr.user.Home), err)
	if err == nil {
		unused := build.Unused(in.Hardware)
		if len(unused) == 0 {
			return mgr.runner.Accept(program)
		}
		in.Current = build
		shown := plain.Path(program[0], mgr.user.Home)
		problem = fmt.Sprintf("%s does not use %s, so models run slower than they could.", shown, strings.Join(unused, " or "))
	}
	if mgr.Guide.Agree == nil {
		mgr.Notify(problem + " For llama.cpp's own build, run: pith llama install")
		return nil
	}
	if !mgr.Guide.Agree(ctx, "Install a faster llama.cpp?", problem+" "+mgr.describeInstall(in), "Install it") {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		mgr.Notify("pith will not ask again. To install it later, run: pith llama install")
		return mgr.runner.Decline()
	}
	_, _, err = mgr.install(ctx, in)
	if errors.Is(err, localmodel.ErrNoBuild) {
		err = errors.Join(err, mgr.runner.Accept(program))
	}
	return err
}

// newInstall looks at the machine, and contacts nobody.
func (mgr *Manager) newInstall(ctx context.Context) (localmodel.Install, error) {
	client, err := release.New(mgr.Env, mgr.Catalog().Client)
	return localmodel.Install{Client: client, Hardware: localmodel.DetectHardware(ctx)}, err
}

func (mgr *Manager) describeInstall(in localmodel.Install) string {
	text := fmt.Sprintf("pith downloads the build for this machine from %s/%s, checks its SHA-256, and unpacks it into %s.",
		in.Client.Host(), release.Repository, plain.Path(mgr.runner.BuildsDir(), mgr.user.Home))
	if len(in.Hardware.Cards) > 0 {
		text += " With CUDA's libraries, that is several hundred MB."
	}
	return text
}

// install shows a progress bar for each file.
func (mgr *Manager) install(ctx context.Context, in localmodel.Install) (build localmodel.Build, tag string, err error) {
	defer mgr.Guide.Busy("")
	mgr.Guide.Busy("Asking " + in.Client.Host())
	var bar progressBar
	var shown string
	in.Progress = func(asset release.Asset, done int64) {
		if asset.Name != shown {
			shown = asset.Name
			bar = progressBar{total: asset.Size, show: mgr.Guide.Busy}
		}
		if done < asset.Size {
			bar.advance(huggingface.Downloading, done)
		} else {
			mgr.Guide.Busy("Checking " + asset.Name)
		}
	}
	return mgr.runner.Install(ctx, in)
}

// InstallLlama installs or updates llama.cpp's own build without asking, and describes the outcome.
// The tag and the backend may be empty.
func (mgr *Manager) InstallLlama(ctx context.Context, tag, backend string) (string, error) {
	if mgr.Offline {
		return "", errors.New("pith is offline; run it without --offline and PI_OFFLINE")
	}
	in, err := mgr.newInstall(ctx)
	if err != nil {
		return "", err
	}
	in.Tag = tag
	in.Backend = release.Backend(backend)
	if program, err := mgr.runner.Program(ctx); err == nil {
		if current, err := program.Inspect(ctx); err == nil {
			in.Current = current
		}
	}
	build, tag, err := mgr.install(ctx, in)
	if err != nil {
		return "", err
	}
	outcome := fmt.Sprintf("llama.cpp %s is installed, and pith uses it from the next start of a model.", tag)
	if in.Current.Program != nil && in.Current.Program[0] == build.Program[0] {
		outcome = fmt.Sprintf("llama.cpp %s is installed already.", tag)
	}
	return outcome + "\n" + mgr.describeBuild(build, in.Hardware), nil
}

// RemoveLlama removes what [Manager.InstallLlama] has installed, and describes the outcome.
func (mgr *Manager) RemoveLlama(ctx context.Context) (string, error) {
	removed, err := mgr.runner.Uninstall(ctx)
	if !removed {
		return "pith has installed no build of llama.cpp.", err
	}
	return "pith's build of llama.cpp is removed.", err
}

func (mgr *Manager) describeBuild(build localmodel.Build, hardware localmodel.Hardware) string {
	text := fmt.Sprintf("%s uses %s.", plain.Path(build.Program[0], mgr.user.Home), build)
	if unused := build.Unused(hardware); len(unused) > 0 {
		text += fmt.Sprintf(" It does not use %s.", strings.Join(unused, " or "))
	}
	return plain.Text(text)
}

// CheckLlama describes the llama-server that would run pith's own models, or returns "" if there are no such models
// or no program. One that wastes the machine is a fault, unless it is in use by choice.
func (mgr *Manager) CheckLlama(ctx context.Context) (string, error) {
	models, _ := mgr.user.LocalModels() // A broken file has been reported already.
	if len(models) == 0 {
		return "", nil
	}
	program, err := mgr.runner.Program(ctx)
	if err != nil {
		return "", nil //nolint:nilerr // the check of the model reports it, if that model needs it
	}
	const remedy = "For llama.cpp's own build for this machine, run: pith llama install"
	build, err := program.Inspect(ctx)
	if err != nil {
		return "", fmt.Errorf("%s: %s\n%s", plain.Path(program[0], mgr.user.Home), plain.Text(err.Error()), remedy)
	}
	hardware := localmodel.DetectHardware(ctx)
	state := mgr.describeBuild(build, hardware)
	if len(build.Unused(hardware)) == 0 {
		return state, nil
	}
	if mgr.runner.Chosen(program) {
		return state + "\n" + remedy, nil
	}
	return "", errors.New(state + "\n" + remedy)
}
