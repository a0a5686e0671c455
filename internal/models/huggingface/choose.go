package huggingface

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Prefix starts the name of a model on the hub.
const Prefix = "hf:"

// Ref names a model: "hf:owner/repo[:quant]".
type Ref struct{ Repo, Quant string }

var (
	refPattern   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^hf:(\w[\w.-]*/\w[\w.-]*)(?::(\w[\w.-]*))?$`) })
	shardPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(?:-\d{5}-of-(\d{5}))?\.gguf$`) })
)

// ParseRef reads a name that starts with [Prefix].
func ParseRef(text string) (Ref, error) {
	match := refPattern().FindStringSubmatch(text)
	if match == nil {
		return Ref{}, fmt.Errorf("%q does not name a model on the hub; write hf:OWNER/REPO or hf:OWNER/REPO:QUANT", text)
	}
	return Ref{match[1], match[2]}, nil
}

func (r Ref) String() string { return strings.TrimSuffix(Prefix+r.Repo+":"+r.Quant, ":") }

// File is a file of a repository.
type File struct {
	Path   string
	Size   int64
	SHA256 string
}

// Weights are the files of one model: a single one, or its shards in order.
type Weights struct {
	Repo, Name string
	Files      []File
	// Draft is the repository's draft for this model, if it has one. A draft is a
	// small model that speeds this one up by guessing its next tokens.
	Draft *Weights
}

// Size is that of all files, in bytes.
func (w Weights) Size() (size int64) {
	for _, file := range w.Files {
		size += file.Size
	}
	return size
}

// Stem returns the name of a GGUF file without its ending and its shard's number.
func Stem(name string) string { return shardPattern().ReplaceAllString(name, "") }

// usualQuants are tried in this order if none is named.
var usualQuants = []string{"Q4_K_M", "Q4_K_XL", "MXFP4", "Q4_K_S", "Q4_0", "Q5_K_M", "Q6_K", "Q8_0"}

// Find asks the hub for the files of a model. If ref has no quant, the preferred ones are tried before the usual ones.
func (h *Hub) Find(ctx context.Context, ref Ref, preferred ...string) (Weights, error) {
	files, err := h.list(ctx, ref.Repo)
	if err != nil {
		return Weights{}, err
	}
	models, drafts := separate(group(ref.Repo, files))
	if len(models) == 0 && len(drafts) > 0 {
		return Weights{}, fmt.Errorf("%s has only drafts, such as %s, which cannot answer alone; "+
			"name the repository of their model", ref.Repo, drafts[0].Name)
	}
	if len(models) == 0 {
		return Weights{}, fmt.Errorf("%s has no model in GGUF, the format of llama.cpp; look for a repository such as %[1]s-GGUF", ref.Repo)
	}
	w, err := choose(models, ref, preferred)
	if err != nil {
		return w, err
	}
	if err := h.checkListing(w); err != nil {
		return w, err
	}
	drafts = slices.DeleteFunc(drafts, func(draft Weights) bool { return h.checkListing(draft) != nil })
	w.Draft = chooseDraft(w, drafts)
	return w, nil
}

// checkListing makes sure that the hub lists every shard of w, with a checksum.
func (h *Hub) checkListing(w Weights) error {
	shards, err := strconv.Atoi(shardPattern().FindStringSubmatch(w.Files[0].Path)[1])
	if err != nil { // A name without a number is a single file.
		shards = 1
	}
	if shards != len(w.Files) {
		return fmt.Errorf("%s has only %d of the %d files of %s; choose another quant", w.Repo, len(w.Files), shards, w.Name)
	}
	for _, file := range w.Files {
		sum, err := hex.DecodeString(file.SHA256)
		if err != nil || len(sum) != sha256.Size || file.Size <= 0 {
			return fmt.Errorf("%s gives no checksum for %s. If the model is gated, %s", h.Host(), file.Path, h.accessHint(w.Repo))
		}
	}
	return nil
}

// group joins the shards among a repository's GGUF files.
func group(repo string, files []File) (all []Weights) {
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	previous := ""
	for _, file := range files {
		stem := Stem(file.Path)
		if stem == file.Path {
			continue
		}
		if stem != previous || strings.EqualFold(stem+".gguf", file.Path) {
			all = append(all, Weights{Repo: repo, Name: path.Base(stem)})
		}
		last := &all[len(all)-1]
		last.Files = append(last.Files, file)
		previous = stem
	}
	return all
}

// Choose returns the index of the file that [Hub.Find] would take if a repository had only these, or -1. Each is a model's first file.
func Choose(files []string, ref Ref, preferred ...string) int {
	var models []Weights
	for _, file := range files {
		models = append(models, Weights{Name: Stem(filepath.Base(file))})
	}
	chosen, err := choose(models, ref, preferred)
	if err != nil {
		return -1
	}
	return slices.IndexFunc(models, func(w Weights) bool { return w.Name == chosen.Name })
}

func choose(models []Weights, ref Ref, preferred []string) (Weights, error) {
	quants := slices.Concat(preferred, usualQuants)
	if ref.Quant != "" {
		quants = []string{Stem(ref.Quant)}
	} else if len(models) == 1 {
		return models[0], nil
	}
	for _, quant := range quants {
		word := regexp.MustCompile(`(?i)(^|[-._])` + regexp.QuoteMeta(quant) + `($|[-.]|_[a-z]{3})`)
		matches := slices.DeleteFunc(slices.Clone(models), func(w Weights) bool { return !word.MatchString(w.Name) })
		// The shortest name wins, so that Q4_K_M means Q4_K_M and not UD-Q4_K_M.
		if len(matches) > 0 {
			return slices.MinFunc(matches, func(a, b Weights) int { return len(a.Name) - len(b.Name) }), nil
		}
	}
	names := make([]string, len(models))
	for i, w := range models {
		names[i] = w.Name
	}
	return Weights{}, fmt.Errorf("%s has no %s; put the end of one of these names after %s%[1]s: %[4]s",
		ref.Repo, quants[0], Prefix, strings.Join(names, ", "))
}
