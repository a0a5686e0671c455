// Package release finds, checks and unpacks the builds that llama.cpp publishes on GitHub.
package release

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/provider/fault"
	"github.com/pith/pith/llm"
)

const (
	// Repository is llama.cpp's name on GitHub.
	Repository = "ggml-org/llama.cpp"
	gitHubAPI  = "https://api.github.com"
)

// Release is a tag with its files.
type Release struct {
	Tag    string  `json:"tag_name"`
	Assets []Asset `json:"assets"`
}

// Asset is a file of a release.
type Asset struct {
	Name string `json:"name"`
	URL  string `json:"browser_download_url"`
	Size int64  `json:"size"`
	// Digest is "sha256:" and the checksum that GitHub took at the upload. Old files have none.
	Digest string `json:"digest"`
}

// ErrNoChecksum refuses a file that cannot be checked.
var ErrNoChecksum = errors.New("no SHA-256 is published for it")

// checksum returns the SHA-256 in lower case.
func (a Asset) checksum() (string, error) {
	digest := strings.ToLower(a.Digest)
	if !regexp.MustCompile(`^sha256:[0-9a-f]{64}$`).MatchString(digest) {
		return "", fmt.Errorf("%s is refused: %w", a.Name, ErrNoChecksum)
	}
	return strings.TrimPrefix(digest, "sha256:"), nil
}

// Client asks GitHub's API, or a mirror of it.
type Client struct {
	api  *url.URL
	http *http.Client
	// token is sent only to GitHub's own API, and only once that limits the requests without one.
	token string
	// timeout is how long a server may be silent.
	timeout time.Duration
	// pause is the first wait after a failure.
	pause time.Duration
}

// New takes the API's address from PITH_GITHUB_API, and a token from the variables that GitHub's tools read.
func New(env func(string) string, client *http.Client) (*Client, error) {
	address := cmp.Or(strings.TrimSpace(env("PITH_GITHUB_API")), gitHubAPI)
	api, err := url.Parse(address)
	if err != nil || api.Host == "" || api.Scheme != "http" && api.Scheme != "https" {
		return nil, errors.New("PITH_GITHUB_API is not a URL; set it to one such as " + gitHubAPI)
	}
	c := &Client{api: api, http: client, timeout: time.Minute, pause: time.Second}
	if address == gitHubAPI {
		c.token = strings.TrimSpace(cmp.Or(env("GH_TOKEN"), env("GITHUB_TOKEN")))
	}
	return c, nil
}

// Host names the server that is asked.
func (c *Client) Host() string { return strings.TrimPrefix(c.api.Host, "api.") }

// Find returns the release that has the builds of a tag, or with an empty tag those of the latest version.
//
// llama.cpp publishes builds as prereleases such as b12359. A version such as
// v1.0.0 has only a text file, which names the build that it stands for.
func (c *Client) Find(ctx context.Context, tag string) (Release, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	found, err := c.release(ctx, tag)
	if err != nil {
		return Release{}, err
	}
	if i := slices.IndexFunc(found.Assets, func(a Asset) bool { return a.Name == "nightly-tag.txt" }); i >= 0 {
		build, err := c.readText(ctx, found.Assets[i])
		if err != nil {
			return Release{}, err
		}
		return c.release(ctx, build)
	}
	if tag == "" && len(found.Assets) == 0 {
		return c.recentBuild(ctx)
	}
	return found, nil
}

// isTag reports whether a name is safe in an address and as the name of a folder.
func isTag(name string) bool {
	return regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`).MatchString(name)
}

func (c *Client) release(ctx context.Context, tag string) (Release, error) {
	target := c.api.JoinPath("repos", Repository, "releases", "latest")
	if tag != "" {
		if !isTag(tag) {
			return Release{}, fmt.Errorf("%.80q is no tag of llama.cpp; name one such as b12359 or v1.0.0", tag)
		}
		target = c.api.JoinPath("repos", Repository, "releases", "tags", tag)
	}
	var found Release
	err := c.ask(ctx, target, &found)
	failure, ok := errors.AsType[*llm.Error](err)
	if ok && failure.Status == http.StatusNotFound && tag != "" {
		return found, fmt.Errorf("llama.cpp has no release %s; see https://github.com/%s/releases", tag, Repository)
	}
	if err == nil && !isTag(found.Tag) {
		err = c.unexpectedAnswer()
	}
	return found, err
}

// recentBuild takes the most complete of the newest releases, since the very newest may still be uploading.
func (c *Client) recentBuild(ctx context.Context) (Release, error) {
	target := c.api.JoinPath("repos", Repository, "releases")
	target.RawQuery = "per_page=5"
	var recent []Release
	if err := c.ask(ctx, target, &recent); err != nil {
		return Release{}, err
	}
	recent = slices.DeleteFunc(recent, func(r Release) bool { return !isTag(r.Tag) })
	if len(recent) == 0 {
		return Release{}, c.unexpectedAnswer()
	}
	return slices.MaxFunc(recent, func(a, b Release) int { return cmp.Compare(len(a.Assets), len(b.Assets)) }), nil
}

func (c *Client) unexpectedAnswer() error {
	return fmt.Errorf("%s does not answer as GitHub's API does; check the proxy, and PITH_GITHUB_API", c.api.Host)
}

// ask reads an answer of the API.
func (c *Client) ask(ctx context.Context, target *url.URL, answer any) error {
	header := http.Header{"Accept": {"application/vnd.github+json"}}
	resp, err := c.get(ctx, target.String(), header)
	if errors.Is(err, errRateLimit) && c.token != "" {
		header.Set("Authorization", "Bearer "+c.token)
		resp, err = c.get(ctx, target.String(), header)
	}
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	const longest = 16 << 20
	if err := jsonio.Read(io.LimitReader(resp.Body, longest), answer); err != nil {
		return cmp.Or(ctx.Err(), c.unexpectedAnswer())
	}
	return nil
}

// readText returns the one line of a small file.
func (c *Client) readText(ctx context.Context, a Asset) (string, error) {
	want, err := a.checksum()
	if err != nil {
		return "", err
	}
	resp, err := c.get(ctx, a.URL, http.Header{})
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	text, err := io.ReadAll(io.LimitReader(resp.Body, 1024))
	line := string(bytes.TrimSpace(text))
	if err != nil || fmt.Sprintf("%x", sha256.Sum256(text)) != want || line == "" {
		return "", fmt.Errorf("%s has not arrived intact; try again", a.Name)
	}
	return line, nil
}

var errRateLimit = errors.New("it limits the requests from this address; try again in an hour, or set GITHUB_TOKEN")

// get returns a response that has succeeded.
func (c *Client) get(ctx context.Context, address string, header http.Header) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	req.Header = header.Clone()
	req.Header.Set("User-Agent", "pith")
	resp, err := c.http.Do(req)
	if err != nil {
		failure := fault.FromTransport(req.URL, err)
		failure.Message += "; check the network and the httpProxy setting, or name a mirror in PITH_GITHUB_API"
		return nil, failure
	}
	if resp.StatusCode/100 == 2 {
		return resp, nil
	}
	defer resp.Body.Close()
	limited := resp.Header.Get("X-RateLimit-Remaining") == "0" || resp.Header.Get("Retry-After") != ""
	if resp.StatusCode == http.StatusTooManyRequests || resp.StatusCode == http.StatusForbidden && limited {
		return nil, fmt.Errorf("%s answers %d: %w", req.URL.Host, resp.StatusCode, errRateLimit)
	}
	failure := &llm.Error{
		Status:  resp.StatusCode,
		Message: fmt.Sprintf("%s answers %d; try again later", req.URL.Host, resp.StatusCode),
	}
	if resp.StatusCode >= 500 {
		failure.Kind = llm.Transient
	}
	return nil, failure
}
