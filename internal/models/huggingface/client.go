// Package huggingface finds GGUF models on huggingface.co, or on a mirror of it, and
// downloads them.
package huggingface

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/core/retry"
	"github.com/pith/pith/internal/provider/fault"
)

// Hub is a client of one hub.
type Hub struct {
	// Notify tells the user of a refused token, and of a wait. It may be nil.
	Notify func(text string)

	endpoint *url.URL
	token    token
	// tokenRefused is set once the hub has refused the token, which is then no longer sent.
	tokenRefused atomic.Bool
	client       http.Client
	// cache is where Hugging Face's own tools and llama.cpp keep their downloads.
	cache string
	// timeout is how long the hub may be silent.
	timeout time.Duration
	// pause is the first wait after a failure.
	pause time.Duration
}

// New takes the hub's address, token and cache from the variables that Hugging
// Face's own tools read.
func New(env func(string) string, home string, client *http.Client) (*Hub, error) {
	endpoint, err := url.Parse(cmp.Or(strings.TrimSpace(env("HF_ENDPOINT")), "https://huggingface.co"))
	if err != nil || endpoint.Host == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return nil, errors.New("HF_ENDPOINT is not a URL; set it to one such as https://huggingface.co")
	}
	vars := variables{env: env, home: home}
	h := &Hub{
		endpoint: endpoint,
		token:    vars.token(),
		cache:    vars.cache(),
		client:   *client,
		timeout:  time.Minute,
		pause:    time.Second,
	}
	h.client.CheckRedirect = func(req *http.Request, via []*http.Request) error {
		if len(via) >= 10 {
			return errors.New("too many redirects")
		}
		h.authorize(req)
		return nil
	}
	return h, nil
}

// Host names the hub.
func (h *Hub) Host() string { return h.endpoint.Host }

func (h *Hub) notify(text string) {
	if h.Notify != nil {
		h.Notify(text)
	}
}

// authorize shows the token to the hub alone, and not to the storage that it redirects to.
func (h *Hub) authorize(req *http.Request) {
	req.Header.Del("Authorization")
	if h.token.value != "" && !h.tokenRefused.Load() && req.URL.Scheme == h.endpoint.Scheme && req.URL.Host == h.endpoint.Host {
		req.Header.Set("Authorization", "Bearer "+h.token.value)
	}
}

// get asks for something of a repository, from an offset on.
func (h *Hub) get(ctx context.Context, repo string, target *url.URL, offset int64) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", "pith")
	h.authorize(req)
	if offset > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	resp, err := h.client.Do(req)
	if err != nil {
		return nil, fault.FromTransport(target, err)
	}
	if resp.StatusCode/100 == 2 {
		return resp, nil
	}
	defer resp.Body.Close()
	// The hub refuses a lapsed token even for a public model, which needs none.
	if resp.StatusCode == http.StatusUnauthorized && resp.Request.Header.Get("Authorization") == "Bearer "+h.token.value {
		h.tokenRefused.Store(true)
		resp, err := h.get(ctx, repo, target, offset)
		if err == nil {
			h.notify(fmt.Sprintf("%s refuses the token in %s, so pith goes on without it. For private and gated models, %s.",
				h.Host(), h.token.origin, h.token.remedy))
		}
		return resp, err
	}
	return nil, h.failure(repo, resp)
}

// list returns the files of a repository's main branch.
func (h *Hub) list(ctx context.Context, repo string) ([]File, error) {
	const maxPages = 1000
	page := h.endpoint.JoinPath("api/models", repo, "tree/main")
	page.RawQuery = "recursive=true"
	var files []File
	var tries retry.Tries
	pages := 0
	for page != nil {
		if pages == maxPages {
			return nil, fmt.Errorf("%s lists the files of %s without end; check HF_ENDPOINT", h.Host(), repo)
		}
		more, next, err := h.listPage(ctx, repo, page)
		if IsOutOfReach(err) { // Waiting seldom helps then, and nothing is lost by failing at once.
			return nil, err
		}
		if err != nil {
			if err := h.await(ctx, &tries, err); err != nil {
				return nil, err
			}
			continue
		}
		files = append(files, more...)
		page = next
		pages++
		tries = retry.Tries{}
	}
	return files, nil
}

func (h *Hub) listPage(ctx context.Context, repo string, page *url.URL) (files []File, next *url.URL, err error) {
	ctx, cancel := context.WithTimeout(ctx, h.timeout)
	defer cancel()
	resp, err := h.get(ctx, repo, page, 0)
	if err != nil {
		return nil, nil, err
	}
	defer resp.Body.Close()
	var rows []struct {
		Type string `json:"type"`
		Path string `json:"path"`
		Size int64  `json:"size"`
		LFS  struct {
			OID string `json:"oid"`
		} `json:"lfs"`
	}
	const maxPage = 16 << 20
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxPage))
	if err != nil {
		return nil, nil, h.brokeOff(err)
	}
	if err := jsonio.Unmarshal(body, &rows); err != nil {
		return nil, nil, fmt.Errorf("%s does not answer as a model hub does; check HF_ENDPOINT", h.Host())
	}
	for _, row := range rows {
		if row.Type == "file" && filepath.IsLocal(row.Path) {
			files = append(files, File{Path: row.Path, Size: row.Size, SHA256: strings.ToLower(row.LFS.OID)})
		}
	}
	for link := range strings.SplitSeq(resp.Header.Get("Link"), ",") {
		address, relation, _ := strings.Cut(link, ";")
		// A mirror passes on the hub's own address, so only the cursor is taken.
		if u, err := url.Parse(strings.Trim(address, " <>")); err == nil && strings.Contains(relation, `"next"`) {
			next = new(*page)
			next.RawQuery = u.RawQuery
		}
	}
	return files, next, nil
}
