package localmodel

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
)

// slotSetup is what the pith that starts a server tells the server's other users, through [setupFile].
type slotSetup struct {
	// Kind is a hash of all that decides what the server computes for a prompt.
	Kind string `json:"kind"`
	// PromptCache is the size of the server's prompt cache in bytes, or negative for no limit.
	PromptCache int64 `json:"promptCache"`
}

// setUpSlots prepares the folder for a new server, and returns the arguments that let it save its slots. It returns none if the
// server cannot save slots, or if the user saves them in a folder of their own.
func (r *Runner) setUpSlots(dir serverDir, c command) []string {
	store := slotStore{r.Dir}
	// What cannot be removed here is overwritten, or belongs to a server with another key.
	for _, name := range []string{setupFile, ledgerFile, staleFile} {
		_ = os.Remove(dir.path(name))
	}
	_ = os.RemoveAll(dir.path(openFolder))
	_ = os.Remove(store.path(dir.partFile()))

	const flag = "--slot-save-path"
	if !c.flags.Has(flag) || c.flags.IsSet(flag, c.args, c.environ) || os.MkdirAll(store.dir(), 0o700) != nil {
		return nil
	}
	// A build without the flag has no prompt cache, which is a size of zero.
	cacheMiB, _ := strconv.ParseInt(c.value("--cache-ram"), 10, 32)
	setup := slotSetup{Kind: c.slotKind(r.Dir), PromptCache: cacheMiB << 20}
	if writeAtomic(dir.path(setupFile), jsonio.MustMarshal(setup)) != nil {
		return nil
	}
	return []string{flag, store.dir()}
}

// value returns what the command sets a flag to, or "".
func (c command) value(name string) string {
	entry, _ := c.flags.find(name)
	var value string
	for _, setting := range c.environ {
		if text, found := strings.CutPrefix(setting, entry.variable+"="); found && entry.variable != "" {
			value = text
		}
	}
	for _, option := range splitOptions(c.args) {
		if len(option) > 1 && (Flags{entry}).Has(option[0]) {
			value = option[1]
		}
	}
	return value
}

// harmlessFlags do not affect what a slot holds for given tokens, and neither do the flags for sampling. Any other flag is assumed
// to affect it, because the server would not notice that a slot is from before a LoRA or a change of RoPE.
var harmlessFlags = []string{
	"--alias", "--threads", "--threads-batch", "--batch-size", "--ubatch-size", "--gpu-layers", "--cpu-moe", "--n-cpu-moe", "--mlock", "--mmap",
	"--cache-ram", "--ctx-checkpoints", "--chat-template", "--chat-template-file", "--chat-template-kwargs", "--reasoning-budget",
	"--reasoning-budget-message", "--predict", "--metrics", "--verbose", "--sleep-idle-seconds",
}

// slotKind hashes the build, the flags that matter and the files that they name. The server works in dir.
func (c command) slotKind(dir string) string {
	options := splitOptions(c.args)
	for _, setting := range c.environ {
		if strings.HasPrefix(setting, "LLAMA_ARG_") {
			options = append(options, strings.SplitN(setting, "=", 2))
		}
	}
	options = slices.DeleteFunc(options, func(option []string) bool { return c.flags.isHarmless(option[0]) })
	// The order of variables differs between shells. That of a repeated flag matters.
	slices.SortStableFunc(options, func(a, b []string) int { return cmp.Compare(a[0], b[0]) })
	var files []string
	for _, option := range options {
		for path := range strings.SplitSeq(strings.Join(option[1:], ","), ",") {
			files = append(files, regularFileIdentity(dir, path))
		}
		// The whole value counts too, since a file's name can have a comma.
		files = append(files, regularFileIdentity(dir, option[len(option)-1]))
	}
	return digest(c.program.Identity(), options, files)
}

// isHarmless takes the name of a flag or of its variable.
func (f Flags) isHarmless(name string) bool {
	for _, entry := range f {
		if entry.variable == name || (Flags{entry}).Has(name) {
			return entry.sampling || slices.ContainsFunc(harmlessFlags, (Flags{entry}).Has)
		}
	}
	return false
}

// regularFileIdentity is [fileIdentity] for a value that may name a file, and "" if it does not.
func regularFileIdentity(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	return fileIdentity(path)
}
