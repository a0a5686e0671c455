package draft

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Names only narrow down whose headers are worth reading, and tell the drafts of related models apart.
var (
	kindWord  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(mtp|eagle3|dflash2?|dspark|lilicorr|assistant)$`) })
	quantWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(ud|[it]?q\d|b?f(p)?(16|32)|(mx|nv)fp4|gguf)$`) })
)

// candidates returns the files that are named like drafts for a model.
func candidates(model string, repositories []string) []string {
	dir := filepath.Dir(model)
	if root, ok := snapshotOf(dir); ok {
		repositories = append(slices.Clip(repositories), root)
	}
	var files []string
	for _, root := range repositories {
		files = append(files, namedLikeDrafts(root)...)
	}
	nearby := namedLikeDrafts(dir)
	if isQuantFolder(dir) {
		nearby = append(nearby, namedLikeDrafts(filepath.Dir(dir))...)
	}
	for _, file := range nearby {
		if isNamedFor(file, model) && !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	return slices.DeleteFunc(files, func(file string) bool { return file == model })
}

// namedLikeDrafts lists a folder, and those of its folders that are named for a kind of draft or a quant.
func namedLikeDrafts(dir string) []string {
	var files []string
	// A folder that cannot be read has no drafts.
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case entry.IsDir() && (kindWord().MatchString(strings.ToLower(entry.Name())) || isQuantFolder(path)):
			files = append(files, namedLikeDrafts(path)...)
		case strings.EqualFold(filepath.Ext(path), ".gguf") && slices.ContainsFunc(words(path), kindWord().MatchString):
			files = append(files, path)
		}
	}
	return files
}

// isQuantFolder reports whether a folder is named like "Q8_0", as those are in which a repository keeps shards.
func isQuantFolder(dir string) bool {
	all := words(dir)
	return len(all) > 0 && quantWord().MatchString(all[0])
}

// snapshotOf returns the snapshot in Hugging Face's cache that holds a folder.
func snapshotOf(dir string) (root string, ok bool) {
	for ; filepath.Dir(dir) != dir; dir = filepath.Dir(dir) {
		parent := filepath.Dir(dir)
		if filepath.Base(parent) == "snapshots" && strings.HasPrefix(filepath.Base(filepath.Dir(parent)), "models--") {
			return dir, true
		}
	}
	return "", false
}

// isNamedFor reports whether the model's name holds all that a draft's name says of its model. That may be nothing.
func isNamedFor(file, model string) bool {
	wanted := modelWords(file)
	name := modelWords(model)
	for start := range len(name) - len(wanted) + 1 {
		if slices.Equal(name[start:start+len(wanted)], wanted) {
			return true
		}
	}
	return false
}

// modelWords returns the words of a file's name up to its quant, without those for a kind of draft.
func modelWords(path string) []string {
	all := words(path)
	if end := slices.IndexFunc(all, quantWord().MatchString); end >= 0 {
		all = all[:end]
	}
	return slices.DeleteFunc(all, kindWord().MatchString)
}

func words(path string) []string {
	return strings.FieldsFunc(strings.ToLower(filepath.Base(path)), func(r rune) bool { return strings.ContainsRune("-_. ", r) })
}
