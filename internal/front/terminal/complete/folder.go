package complete

import (
	"cmp"
	"context"
	"io/fs"
	"path"
	"strings"
)

// list completes the last name of a path from its folder. Folders come before
// files, and hidden names last.
func (c *Completer) list(ctx context.Context, typed string) []string {
	if typed == "~" || (path.Base(typed) == ".." && !strings.HasSuffix(typed, "/")) {
		typed += "/"
	}
	folder, prefix := path.Split(typed)
	entries, _ := c.box.ReadDir(ctx, cmp.Or(folder, ".")) // A folder that cannot be read offers nothing.
	lowerPrefix := strings.ToLower(prefix)
	var best ranking[string]
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasPrefix(strings.ToLower(name), lowerPrefix) || (name == ".git" && prefix == "") {
			continue
		}
		isDir := entry.IsDir()
		if entry.Type()&fs.ModeSymlink != 0 {
			info, err := c.box.Stat(ctx, folder+name)
			isDir = err == nil && info.IsDir()
		}
		score := 0
		if name == prefix {
			score += 8
		}
		if strings.HasPrefix(name, prefix) {
			score += 4
		}
		if !strings.HasPrefix(name, ".") {
			score += 2
		}
		if isDir {
			score++
			name += "/"
		}
		best.add(score, folder+name)
	}
	return best.values
}
