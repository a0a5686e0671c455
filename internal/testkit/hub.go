package testkit

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// A MockHub stands in for huggingface.co. Every repository in it has the same
// files. Like the real one it lists them in pages, and redirects a download to
// storage at another address.
type MockHub struct {
	URL string

	mu     sync.Mutex
	token  string
	upsets []http.HandlerFunc
	// listingUpsets answer the next requests for a page of the listing.
	listingUpsets []http.HandlerFunc
	downloads     []string
}

// LapsedToken is refused by a [MockHub], even for a public repository.
const LapsedToken = "hf_lapsed"

// StartHub serves files by their paths.
func StartHub(t testing.TB, files map[string][]byte) *MockHub {
	h := new(MockHub)
	storage := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		Equal(t, r.Header.Get("Authorization"), "")
		if upset := h.record(r); upset != nil {
			upset(w, r)
			return
		}
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(files[r.URL.Path[1:]]))
	}))
	t.Cleanup(storage.Close)
	mux := http.NewServeMux()
	mux.HandleFunc("GET /", func(w http.ResponseWriter, r *http.Request) {
		h.mu.Lock()
		token := h.token
		h.mu.Unlock()
		_, file, isDownload := strings.Cut(r.URL.EscapedPath(), "/resolve/main/")
		switch {
		case r.Header.Get("Authorization") == "Bearer "+LapsedToken:
			w.Header().Set("X-Error-Message", "Invalid credentials in Authorization header")
			w.WriteHeader(http.StatusUnauthorized)
		case token != "" && r.Header.Get("Authorization") != "Bearer "+token:
			http.Error(w, `{"error":"Invalid username or password."}`, http.StatusUnauthorized)
		case isDownload:
			_, path, _ := strings.Cut(r.URL.Path, "/resolve/main/")
			w.Header().Set("X-Repo-Commit", strings.Repeat("c0ffee00", 5))
			w.Header().Set("X-Linked-Etag", fmt.Sprintf(`"%x"`, sha256.Sum256(files[path])))
			w.Header().Set("X-Linked-Size", strconv.Itoa(len(files[path])))
			http.Redirect(w, r, storage.URL+"/"+file, http.StatusFound)
		case strings.HasPrefix(r.URL.Path, "/api/models/") && strings.HasSuffix(r.URL.Path, "/tree/main") && r.FormValue("recursive") == "true":
			if upset := h.nextListingUpset(); upset != nil {
				upset(w, r)
				return
			}
			listPage(w, r, files)
		default:
			http.NotFound(w, r)
		}
	})
	hub := httptest.NewServer(mux)
	t.Cleanup(hub.Close)
	h.URL = hub.URL
	return h
}

func listPage(w http.ResponseWriter, r *http.Request, files map[string][]byte) {
	const pageSize = 3
	from, _ := strconv.Atoi(r.FormValue("cursor")) // The first page has none.
	paths := slices.Sorted(maps.Keys(files))[from:]
	if len(paths) > pageSize {
		paths = paths[:pageSize]
		w.Header().Set("Link", fmt.Sprintf(`<http://%s%s?recursive=true&cursor=%d>; rel="next"`, r.Host, r.URL.Path, from+pageSize))
	}
	var rows []string
	for _, path := range paths {
		rows = append(rows, fmt.Sprintf(`{"type":"file","size":%d,"lfs":{"oid":"%x","size":%[1]d},"path":%[3]s}`, len(files[path]), sha256.Sum256(files[path]), JSON(path)))
	}
	_, _ = fmt.Fprintf(w, "[%s]", strings.Join(rows, ","))
}

func (h *MockHub) record(r *http.Request) (upset http.HandlerFunc) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.downloads = append(h.downloads, strings.TrimSpace(r.URL.Path[1:]+" "+r.Header.Get("Range")))
	if len(h.upsets) > 0 {
		upset = h.upsets[0]
		h.upsets = h.upsets[1:]
	}
	return upset
}

// Require makes the hub refuse requests without this token.
func (h *MockHub) Require(token string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.token = token
}

// Upset has these answer the next downloads.
func (h *MockHub) Upset(handlers ...http.HandlerFunc) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.upsets = append(h.upsets, handlers...)
}

// UpsetListing has these answer the next requests for a page of the listing. A nil one leaves its request alone.
func (h *MockHub) UpsetListing(handlers ...http.HandlerFunc) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.listingUpsets = append(h.listingUpsets, handlers...)
}

func (h *MockHub) nextListingUpset() http.HandlerFunc {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.listingUpsets) == 0 {
		return nil
	}
	upset := h.listingUpsets[0]
	h.listingUpsets = h.listingUpsets[1:]
	return upset
}

// Downloads lists the path and the range of each request for a file.
func (h *MockHub) Downloads() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return strings.Join(h.downloads, ", ")
}

// Stall sends the start of a file, and then nothing until the client leaves.
func Stall(start []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write(start)
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}
}
