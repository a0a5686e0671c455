package models

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/models/huggingface"
	"github.com/pith/pith/internal/models/localmodel"
)

// fromHub returns the model that a name on the hub stands for. One that is here
// already needs no network. If its entry among known lacks the arguments of a
// suggested model, it gets them.
func (mgr *Manager) fromHub(ctx context.Context, name string, known []config.LocalModel) (config.LocalModel, error) {
	ref, err := huggingface.ParseRef(name)
	if err != nil {
		return config.LocalModel{}, err
	}
	m, size, err := mgr.obtain(ctx, ref, known)
	if err != nil {
		return m, err
	}
	i := slices.IndexFunc(known, func(k config.LocalModel) bool { return k.File == m.File })
	if i >= 0 && known[i].Args != nil {
		return m, nil
	}
	m.Args, err = mgr.suggestedArgs(ctx, ref, size)
	if err != nil || len(m.Args) == 0 || i < 0 {
		return m, err
	}
	known[i].Args = m.Args
	return m, mgr.user.SaveLocalModel(known[i])
}

// obtain finds the model of ref among known, or else downloads it. It also returns the size of its files.
func (mgr *Manager) obtain(ctx context.Context, ref huggingface.Ref, known []config.LocalModel) (config.LocalModel, int64, error) {
	here, found := downloadedFor(ref, known)
	if found && isNamedBy(here, ref) {
		mgr.resumeDraft(ctx, ref, here.File)
		return here, huggingface.SizeOnDisk(here.File), nil
	}
	// Under a new name, the hub may have a file that fits better than the one here.
	file, size, err := mgr.download(ctx, ref)
	if _, noHub := errors.AsType[noHubError](err); noHub && found {
		return here, huggingface.SizeOnDisk(here.File), nil
	}
	return config.LocalModel{File: file, Source: ref.String()}, size, err
}

// noHubError says that the hub could not be asked what a name stands for.
type noHubError struct{ error }

func (e noHubError) Unwrap() error { return e.error }

// downloadedFor returns the model that was fetched by ref, or else the
// one that ref would stand for if its repository had only the files that are here.
func downloadedFor(ref huggingface.Ref, known []config.LocalModel) (config.LocalModel, bool) {
	var siblings []config.LocalModel
	var files []string
	for _, m := range known {
		source, err := huggingface.ParseRef(m.Source)
		if err != nil || !strings.EqualFold(source.Repo, ref.Repo) || !m.Present() {
			continue
		}
		if isNamedBy(m, ref) {
			return m, true
		}
		siblings = append(siblings, m)
		files = append(files, m.File)
	}
	i := huggingface.Choose(files, ref, preferredQuants(ref)...)
	if i < 0 {
		return config.LocalModel{}, false
	}
	return siblings[i], true
}

// isNamedBy reports whether ref is a spelling of the name by which a model was fetched.
func isNamedBy(m config.LocalModel, ref huggingface.Ref) bool {
	source, err := huggingface.ParseRef(m.Source)
	if err != nil || !strings.EqualFold(source.Repo, ref.Repo) {
		return false
	}
	if strings.EqualFold(source.Quant, ref.Quant) {
		return true
	}
	quant := strings.ToLower(quantOf(ref))
	return strings.EqualFold(quantOf(source), quant) && strings.Contains(strings.ToLower(filepath.Base(m.File)), quant)
}

// quantOf returns the quant that ref names. Without one, the repository of a suggested model means the suggested quant.
func quantOf(ref huggingface.Ref) string {
	suggestion, ok := localmodel.SuggestionFor(ref.Repo)
	if ok && ref.Quant == "" {
		return suggestion.HubRef().Quant
	}
	return ref.Quant
}

// preferredQuants returns the quants to look for before the usual ones.
func preferredQuants(ref huggingface.Ref) []string {
	if quant := quantOf(ref); quant != "" {
		return []string{quant}
	}
	return nil
}

// suggestedArgs returns the window and the sampling for a suggested model whose files have this size, and nil for another model.
func (mgr *Manager) suggestedArgs(ctx context.Context, ref huggingface.Ref, size int64) ([]string, error) {
	suggestion, ok := localmodel.SuggestionFor(ref.Repo)
	if !ok {
		return nil, nil
	}
	machine, err := mgr.Machine(ctx)
	if err != nil {
		return nil, err
	}
	if !strings.EqualFold(ref.String(), suggestion.Ref) { // Another quant leaves more room for the window, or less.
		suggestion.Size = size
	}
	return mgr.withoutOverridden(suggestion.Args(machine)), nil
}

// withoutOverridden leaves out each flag and its value for which the user has set llama-server's variable: the flag would win.
func (mgr *Manager) withoutOverridden(args []string) []string {
	variables := map[string]string{
		"--ctx-size": "LLAMA_ARG_CTX_SIZE",
		"--temp":     "LLAMA_ARG_TEMPERATURE",
		"--top-p":    "LLAMA_ARG_TOP_P",
		"--top-k":    "LLAMA_ARG_TOP_K",
		"--min-p":    "LLAMA_ARG_MIN_P",
	}
	for flag, variable := range variables {
		if i := slices.Index(args, flag); i >= 0 && mgr.Env(variable) != "" {
			args = slices.Delete(args, i, i+2)
		}
	}
	return args
}

// hubDownload brings the files of one model from the hub, or finds them in Hugging Face's cache.
type hubDownload struct {
	mgr     *Manager
	hub     *huggingface.Hub
	weights huggingface.Weights
	// dir is the repository's folder among pith's models.
	dir string
}

// askHub finds out which files a name stands for.
func (mgr *Manager) askHub(ctx context.Context, ref huggingface.Ref) (*hubDownload, error) {
	h, err := huggingface.New(mgr.Env, mgr.user.Home, mgr.Catalog().Client)
	if err != nil {
		return nil, err
	}
	h.Notify = mgr.Notify
	mgr.Guide.Busy("Asking " + h.Host())
	weights, err := h.Find(ctx, ref, preferredQuants(ref)...)
	if huggingface.IsOutOfReach(err) {
		return nil, noHubError{err}
	}
	return &hubDownload{mgr: mgr, hub: h, weights: weights, dir: huggingface.Folder(mgr.runner.ModelsDir(), ref.Repo)}, err
}

// download makes sure that a model and its draft are here. It returns the model's first file, and the size of both.
func (mgr *Manager) download(ctx context.Context, ref huggingface.Ref) (file string, size int64, err error) {
	if mgr.Offline {
		return "", 0, noHubError{fmt.Errorf("%s is not downloaded, and pith is offline; run it without --offline and PI_OFFLINE", ref)}
	}
	if _, err := mgr.llamaServer(ctx); err != nil { // This comes before the long part.
		return "", 0, err
	}
	d, err := mgr.askHub(ctx, ref)
	if err != nil {
		return "", 0, err
	}
	file, err = d.run(ctx)
	mgr.Guide.Busy("")
	if ctx.Err() != nil {
		mgr.Notify("The download is stopped. Choose the model again, and it goes on from there.")
		return "", 0, ctx.Err()
	}
	size = d.weights.Size()
	if draft := d.weights.Draft; draft != nil {
		size += draft.Size()
	}
	return file, size, err
}

func (d *hubDownload) run(ctx context.Context) (string, error) {
	file, isCached := d.cached(ctx, d.weights)
	draft := d.missingDraft(ctx, file)
	if err := ctx.Err(); err != nil {
		return "", err
	}
	switch {
	case !isCached && d.weights.Missing(d.dir) > 0:
		if err := d.checkRoom(d.weights); err != nil {
			return "", err
		}
		if !d.consent(ctx, d.weights, draft) {
			return "", ErrDeclined
		}
	case draft != nil && !d.consent(ctx, *draft, nil):
		draft = nil
	}
	if !isCached {
		var err error
		file, err = d.hub.Download(ctx, d.weights, d.dir, d.progress(d.weights))
		if err != nil {
			return "", err
		}
	}
	if draft != nil {
		d.fetchDraft(ctx, *draft)
	}
	return file, nil
}

// cached returns the first file of w if Hugging Face's cache has all of them.
func (d *hubDownload) cached(ctx context.Context, w huggingface.Weights) (string, bool) {
	if file, ok := d.hub.Cached(w); ok {
		return file, true
	}
	return d.hub.CachedCopy(ctx, w, d.progress(w))
}

// missingDraft returns the model's draft if that has to be downloaded. The server's start looks for a
// draft in the repository's folder and in the model's snapshot, so one in another snapshot is linked.
func (d *hubDownload) missingDraft(ctx context.Context, modelFile string) *huggingface.Weights {
	draft := d.weights.Draft
	if draft == nil || draft.IsIn(d.dir) {
		return nil
	}
	file, ok := d.cached(ctx, *draft)
	if !ok {
		return draft
	}
	if draft.Root(file) == d.weights.Root(modelFile) || draft.Link(file, d.dir) == nil {
		return nil
	}
	return draft
}

// fetchDraft downloads a draft. The model works without it, so a failure costs only a notice.
func (d *hubDownload) fetchDraft(ctx context.Context, draft huggingface.Weights) {
	err := d.checkRoom(draft)
	if err == nil {
		_, err = d.hub.Download(ctx, draft, d.dir, d.progress(draft))
	}
	if err != nil && ctx.Err() == nil {
		d.mgr.Notify(fmt.Sprintf("The model runs without its draft, which would make it faster: %v.", err))
	}
}

// resumeDraft goes on with the download of a draft that broke off, for a model that is here.
func (mgr *Manager) resumeDraft(ctx context.Context, ref huggingface.Ref, modelFile string) {
	if mgr.Offline || !huggingface.HasUnfinishedDraft(huggingface.Folder(mgr.runner.ModelsDir(), ref.Repo)) {
		return
	}
	d, err := mgr.askHub(ctx, ref)
	if err != nil { // A model that is here needs no network.
		return
	}
	if draft := d.missingDraft(ctx, modelFile); draft != nil {
		d.fetchDraft(ctx, *draft)
	}
}

func (d *hubDownload) progress(w huggingface.Weights) huggingface.Progress {
	bar := &progressBar{total: w.Size(), show: d.mgr.Guide.Busy}
	return bar.advance
}

// checkRoom fails if the disk cannot take the rest of w.
func (d *hubDownload) checkRoom(w huggingface.Weights) error {
	models := d.mgr.runner.ModelsDir()
	if err := os.MkdirAll(models, 0o700); err != nil {
		return err
	}
	missing := w.Missing(d.dir)
	if free, err := localmodel.FreeSpace(models); err == nil && free < missing {
		return fmt.Errorf("%s needs %s, and %s has %s free; make room, or link that folder to another disk", w.Name, localmodel.Size(missing), models, localmodel.Size(free))
	}
	return nil
}

// consent asks whether to download w, and with it a draft that may be nil. With
// nobody to ask, naming the model was the consent.
func (d *hubDownload) consent(ctx context.Context, w huggingface.Weights, draft *huggingface.Weights) bool {
	mgr := d.mgr
	missing := w.Missing(d.dir)
	size := localmodel.Size(missing)
	if missing < w.Size() {
		size = "The last " + size + " of " + localmodel.Size(w.Size())
	}
	what := fmt.Sprintf("%s from %s/%s, into %s.", size, d.hub.Host(), w.Repo, plain.Path(mgr.runner.ModelsDir(), mgr.user.Home))
	if draft != nil {
		what += fmt.Sprintf(" Its draft, which makes it faster, is another %s.", localmodel.Size(draft.Missing(d.dir)))
	} else if w.Name != d.weights.Name {
		what += fmt.Sprintf(" It is a draft that makes %s faster.", d.weights.Name)
	}
	if mgr.Guide.Agree == nil {
		mgr.Notify("Downloading " + w.Name + ". " + what)
		return true
	}
	return mgr.Guide.Agree(ctx, "Download "+w.Name+"?", what, "Download it")
}
