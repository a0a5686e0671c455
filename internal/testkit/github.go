package testkit

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// MockGitHub stands in for GitHub's API and downloads, for the releases of llama.cpp. As
// there, the latest release is a version whose only file names the prerelease that has the builds.
type MockGitHub struct {
	// URL is the value for PITH_GITHUB_API.
	URL string

	mu sync.Mutex
	// files holds the files of each release by their names.
	files map[string]map[string][]byte
	// digests and upsets replace the true digest of a file, and the next answers for it.
	digests  map[string]string
	upsets   map[string][]http.HandlerFunc
	requests []string
}

const mockLatestVersion = "v1.0.0"

// StartGitHub starts a stand-in without any release.
func StartGitHub(t testing.TB) *MockGitHub {
	g := &MockGitHub{
		files:   map[string]map[string][]byte{},
		digests: map[string]string{},
		upsets:  map[string][]http.HandlerFunc{},
	}
	const releases = "GET /repos/ggml-org/llama.cpp/releases"
	routes := http.NewServeMux()
	routes.HandleFunc(releases+"/latest", func(w http.ResponseWriter, _ *http.Request) { g.describe(w, mockLatestVersion) })
	routes.HandleFunc(releases+"/tags/{tag}", func(w http.ResponseWriter, r *http.Request) { g.describe(w, r.PathValue("tag")) })
	routes.HandleFunc("GET /download/{tag}/{name}", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "/storage"+r.URL.Path, http.StatusFound)
	})
	routes.HandleFunc("GET /storage/download/{tag}/{name}", g.download)
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	g.URL = server.URL
	return g
}

// Publish adds a release with builds, and makes the latest version stand for it.
func (g *MockGitHub) Publish(tag string, files map[string][]byte) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.files[tag] = files
	g.files[mockLatestVersion] = map[string][]byte{"nightly-tag.txt": []byte(tag + "\n")}
}

// SetDigest has the API give that digest for a file. An empty one is sent as null.
func (g *MockGitHub) SetDigest(name, digest string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.digests[name] = digest
}

// Upset has handlers answer the next requests for a file.
func (g *MockGitHub) Upset(name string, handlers ...http.HandlerFunc) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.upsets[name] = handlers
}

// Requests returns the tags and files that were asked for, each file with its range if it had one.
func (g *MockGitHub) Requests() []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.requests)
}

// Archives is [MockGitHub.Requests] for the builds alone, with commas between them.
func (g *MockGitHub) Archives() string {
	archives := slices.DeleteFunc(g.Requests(), func(name string) bool { return !strings.Contains(name, "-bin-") })
	return strings.Join(archives, ", ")
}

func (g *MockGitHub) describe(w http.ResponseWriter, tag string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.requests = append(g.requests, tag)
	files, ok := g.files[tag]
	if !ok {
		http.Error(w, `{"message":"Not Found"}`, http.StatusNotFound)
		return
	}
	assets := []map[string]any{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		asset := map[string]any{
			"name":                 name,
			"size":                 len(files[name]),
			"browser_download_url": g.URL + path.Join("/download", tag, name),
		}
		switch digest, replaced := g.digests[name]; {
		case !replaced:
			asset["digest"] = fmt.Sprintf("sha256:%x", sha256.Sum256(files[name]))
		case digest == "":
			asset["digest"] = nil
		default:
			asset["digest"] = digest
		}
		assets = append(assets, asset)
	}
	_, _ = fmt.Fprint(w, JSON(map[string]any{"tag_name": tag, "assets": assets})) // The client may have left.
}

func (g *MockGitHub) download(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	g.mu.Lock()
	g.requests = append(g.requests, strings.TrimSpace(name+" "+r.Header.Get("Range")))
	content := g.files[r.PathValue("tag")][name]
	var upset http.HandlerFunc
	if waiting := g.upsets[name]; len(waiting) > 0 {
		upset = waiting[0]
		g.upsets[name] = waiting[1:]
	}
	g.mu.Unlock()
	if upset != nil {
		upset(w, r)
		return
	}
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}

// TarEntry is a program in an archive, or with Link a symbolic link.
type TarEntry struct{ Name, Content, Link string }

// TarGz returns an archive of the entries.
func TarGz(t testing.TB, entries ...TarEntry) []byte {
	t.Helper()
	var archive bytes.Buffer
	stream, err := gzip.NewWriterLevel(&archive, gzip.NoCompression)
	NoError(t, err)
	files := tar.NewWriter(stream)
	for _, entry := range entries {
		header := &tar.Header{Name: entry.Name, Mode: 0o755, Size: int64(len(entry.Content)), Linkname: entry.Link}
		if entry.Link != "" {
			header.Typeflag = tar.TypeSymlink
		}
		NoError(t, files.WriteHeader(header))
		_, err := files.Write([]byte(entry.Content))
		NoError(t, err)
	}
	NoError(t, files.Close())
	NoError(t, stream.Close())
	return archive.Bytes()
}
