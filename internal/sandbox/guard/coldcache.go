package guard

import (
	"io/fs"
	"os"
	"strings"
	"time"
)

// toolCache is a cache whose emptiness makes a first command slow.
type toolCache struct {
	tool string
	// content is a pattern for its folders in the private cache. It leaves out logs and the like, which every run writes.
	content string
	// compiles says that it holds what was compiled, and not what was downloaded.
	compiles bool
}

var toolCaches = []toolCache{
	{tool: "Go", content: "go-build", compiles: true},
	{tool: "ccache", content: "ccache", compiles: true},
	{tool: "Zig", content: "cache/zig", compiles: true},
	{tool: "npm", content: "npm/_cacache"},
	{tool: "Yarn", content: "yarn/v*"},
	{tool: "Yarn", content: "yarn-berry/cache"},
	{tool: "Bun", content: "bun"},
	{tool: "pip", content: "pip/http*"},
	{tool: "uv", content: "uv/archive-*"},
	{tool: "Poetry", content: "cache/pypoetry/artifacts"},
	{tool: "Gradle", content: "gradle/caches"},
	// Only a container has this home folder. A local sandbox reads the user's own crates.
	{tool: "Cargo", content: "home/.cargo/registry"},
}

const (
	// warmSize is the size from which a cache counts as filled. Merely asking a tool about a project leaves less.
	warmSize = 4 << 20
	// grownSize is more than the notes that a tool makes whenever it runs.
	grownSize = 64 << 10
	// maxCacheEntries bounds a look at one cache.
	maxCacheEntries = 20_000
)

// ExplainColdCaches returns a notice about a cache that was all but empty at a
// time and has grown since, or "". It tells of each tool's cache only once.
func (g *Guard) ExplainColdCaches(since time.Time) string {
	// Commands can write here, and a root keeps their links from leading elsewhere.
	root, err := os.OpenRoot(g.cache)
	if err != nil {
		return ""
	}
	defer root.Close()
	for _, cache := range toolCaches {
		if _, settled := g.settledCaches.Load(cache.tool); settled {
			continue
		}
		wasWarm, grew := inspectCache(root.FS(), cache.content, since)
		if !wasWarm && !grew {
			continue
		}
		if _, settled := g.settledCaches.LoadOrStore(cache.tool, true); !settled && !wasWarm {
			return g.coldCacheNotice(cache)
		}
	}
	return ""
}

// inspectCache judges by the times of the files whether a cache was filled before a time, and whether it has grown since.
func inspectCache(files fs.FS, pattern string, since time.Time) (wasWarm, grew bool) {
	var oldSize, newSize int64
	entries := 0
	folders, _ := fs.Glob(files, pattern) // The patterns are well-formed.
	for _, folder := range folders {
		// What cannot be read counts as absent.
		_ = fs.WalkDir(files, folder, func(_ string, entry fs.DirEntry, _ error) error {
			entries++
			if oldSize >= warmSize || entries > maxCacheEntries {
				return fs.SkipAll
			}
			if entry == nil || !entry.Type().IsRegular() {
				return nil
			}
			info, _ := entry.Info()
			switch {
			case info == nil:
			case info.ModTime().Before(since):
				oldSize += info.Size()
			default:
				newSize += info.Size()
			}
			return nil
		})
	}
	return oldSize >= warmSize, newSize >= grownSize
}

func (g *Guard) coldCacheNotice(cache toolCache) string {
	cause := "This first install is slow because " + cache.tool + " has an empty cache in the sandbox, and downloads everything anew."
	if cache.compiles {
		cause = "This first build is slow because " + cache.tool + " has an empty cache in the sandbox, and compiles everything anew."
	}
	remedy := "Let it finish: the cache is kept for this project, also between sessions."
	if g.CacheDir == "" {
		remedy = "Let it finish: the cache is kept for as long as the sandbox."
	}
	return strings.Join([]string{cause, "Yours is kept apart, so that no command can tamper with it.", remedy}, " ")
}
