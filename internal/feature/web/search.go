package web

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/tool/arguments"
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/tool"
)

const (
	duckDuckGo   = "https://html.duckduckgo.com/html/"
	usualResults = 5
	mostResults  = 10
)

type hit struct {
	Title   string `json:"title"`
	URL     string `json:"url"`
	Content string `json:"content"`
}

type searchArguments struct {
	tool.Compact
	Query   string          `json:"query"`
	Limit   arguments.Count `json:"limit,omitzero"`
	Allowed []string        `json:"allowed_domains,omitzero"`
	Blocked []string        `json:"blocked_domains,omitzero"`
}

// excludes reports whether the call's lists of domains leave a hit out.
func (a searchArguments) excludes(h hit) bool {
	if h.isIn(a.Blocked) {
		return true
	}
	return len(a.Allowed) > 0 && !h.isIn(a.Allowed)
}

type searcher struct {
	client *http.Client
	// searxng is the address of a SearXNG. Without one, DuckDuckGo is asked.
	searxng string
}

// Search returns web_search. It asks the SearXNG at that address, or else DuckDuckGo, which needs no key.
func Search(client *http.Client, searxng string) tool.Tool {
	s := searcher{client: client, searxng: searxng}
	t := tool.Func(SearchName, "Search the web.", s.run)
	t.Aliases = []string{"WebSearch"}
	t.Subject = arguments.Subject("query")
	t.ReadOnly = true
	return t
}

func (s searcher) run(ctx context.Context, _ tool.Call, args searchArguments) (string, error) {
	if len(args.Allowed) == 1 {
		args.Query += " site:" + args.Allowed[0]
	}
	hits, err := s.search(ctx, args.Query)
	if err != nil {
		return "", err
	}
	hits = slices.DeleteFunc(hits, args.excludes)
	shown := min(len(hits), args.Limit.Or(usualResults), mostResults)
	var entries []string
	for _, h := range hits[:shown] {
		entries = append(entries, h.String())
	}
	return cmp.Or(strings.Join(entries, "\n\n"), "Nothing was found."), nil
}

func (h hit) String() string {
	return strings.TrimSpace(oneLine(h.Title) + "\n" + oneLine(h.URL) + "\n" + oneLine(h.Content))
}

func oneLine(text string) string {
	const maxBytes = 500
	return output.Prefix(strings.Join(strings.Fields(text), " "), maxBytes)
}

func (h hit) isIn(domains []string) bool {
	page, err := url.Parse(h.URL)
	return err == nil && slices.ContainsFunc(domains, func(domain string) bool {
		return strings.HasSuffix("."+strings.ToLower(page.Hostname()), "."+strings.ToLower(domain))
	})
}

func (s searcher) search(ctx context.Context, query string) ([]hit, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTime)
	defer cancel()
	if s.searxng == "" {
		return s.askDuckDuckGo(ctx, query)
	}
	return s.askSearXNG(ctx, query)
}

func (s searcher) askDuckDuckGo(ctx context.Context, query string) ([]hit, error) {
	got, err := get(ctx, s.client, duckDuckGo+"?q="+url.QueryEscape(query))
	hits := readDuckDuckGo(got.body)
	if err == nil && hits == nil && !bytes.Contains(got.body, []byte("no-results")) {
		err = errors.New("its page has no list of results, as when it takes pith for a robot")
	}
	if err != nil {
		return nil, fmt.Errorf("DuckDuckGo failed: %w. The user can name a SearXNG in the setting webSearch.searxng", err)
	}
	return hits, nil
}

func (s searcher) askSearXNG(ctx context.Context, query string) ([]hit, error) {
	var answer struct {
		Results []hit `json:"results"`
	}
	base := strings.TrimSuffix(s.searxng, "/")
	base = strings.TrimSuffix(base, "/search")
	got, err := get(ctx, s.client, base+"/search?format=json&q="+url.QueryEscape(query))
	if err == nil {
		err = jsonio.Unmarshal(got.body, &answer)
	}
	if err != nil {
		return nil, fmt.Errorf("SearXNG failed: %w. It needs json among the search.formats of its settings.yml", err)
	}
	return answer.Results, nil
}

// readDuckDuckGo takes the links of the classes result__a and result__snippet. A target is wrapped in a redirect.
func readDuckDuckGo(page []byte) (hits []hit) {
	var into *string
	for t := range tokens(page) {
		switch classes := strings.Fields(t.attributes["class"]); {
		case slices.Contains(classes, "result__a"):
			target := t.attributes["href"]
			if wrapped, err := url.Parse(target); err == nil {
				target = cmp.Or(wrapped.Query().Get("uddg"), target)
			}
			hits = append(hits, hit{URL: target})
			into = &hits[len(hits)-1].Title
		case slices.Contains(classes, "result__snippet") && hits != nil:
			into = &hits[len(hits)-1].Content
		case t.end != "" && t.end != "b":
			into = nil
		case into != nil && len(*into) < 1000:
			*into += t.text
		}
	}
	// The links to DuckDuckGo itself are advertisements.
	return slices.DeleteFunc(hits, func(h hit) bool { return h.isIn([]string{"duckduckgo.com"}) })
}
