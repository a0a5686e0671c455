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
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/tool"
)

const (
	duckDuckGo                = "https://html.duckduckgo.com/html/"
	usualResults, mostResults = 5, 10
)

type hit struct {
	Title   string `json:"title"`
	URL     string `json:"url"`
	Content string `json:"content"`
}

// Search returns web_search. It asks the SearXNG at that address, or else DuckDuckGo, which needs no key.
func Search(client *http.Client, searxng string) tool.Tool {
	return tool.Tool{
		Name:        SearchName,
		Aliases:     []string{"WebSearch"},
		Description: "Search the web.",
		Parameters: []byte(`{"type":"object","required":["query"],"properties":{"query":{"type":"string"},"limit":{"type":"integer"},` +
			`"allowed_domains":{"type":"array","items":{"type":"string"}},"blocked_domains":{"type":"array","items":{"type":"string"}}}}`),
		ReadOnly: true,
		Run: func(ctx context.Context, call tool.Call) (tool.Result, error) {
			var args struct {
				Query   string   `json:"query"`
				Limit   int      `json:"limit"`
				Allowed []string `json:"allowed_domains"`
				Blocked []string `json:"blocked_domains"`
			}
			_ = jsonio.Unmarshal(call.Arguments, &args) // they have been checked
			if len(args.Allowed) == 1 {
				args.Query += " site:" + args.Allowed[0]
			}
			hits, err := search(ctx, client, searxng, args.Query)
			if err != nil {
				return tool.Result{}, err
			}
			hits = slices.DeleteFunc(hits, func(h hit) bool {
				return h.isIn(args.Blocked) || len(args.Allowed) > 0 && !h.isIn(args.Allowed)
			})
			var entries []string
			for _, h := range hits[:min(len(hits), cmp.Or(max(args.Limit, 0), usualResults), mostResults)] {
				oneLine := func(text string) string { return output.Prefix(strings.Join(strings.Fields(text), " "), 500) }
				entries = append(entries, strings.TrimSpace(oneLine(h.Title)+"\n"+oneLine(h.URL)+"\n"+oneLine(h.Content)))
			}
			return tool.Text(cmp.Or(strings.Join(entries, "\n\n"), "Nothing was found.")), nil
		},
	}
}

func (h hit) isIn(domains []string) bool {
	page, err := url.Parse(h.URL)
	return err == nil && slices.ContainsFunc(domains, func(domain string) bool {
		return strings.HasSuffix("."+strings.ToLower(page.Hostname()), "."+strings.ToLower(domain))
	})
}

func search(ctx context.Context, client *http.Client, searxng, query string) ([]hit, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTime)
	defer cancel()
	if searxng == "" {
		got, err := get(ctx, client, duckDuckGo+"?q="+url.QueryEscape(query))
		hits := readDuckDuckGo(got.body)
		if err == nil && hits == nil && !bytes.Contains(got.body, []byte("no-results")) {
			err = errors.New("its page has no list of results, as when it takes pith for a robot")
		}
		if err != nil {
			return nil, fmt.Errorf("DuckDuckGo failed: %w. The user can name a SearXNG in the setting webSearch.searxng", err)
		}
		return hits, nil
	}
	var answer struct {
		Results []hit `json:"results"`
	}
	got, err := get(ctx, client, strings.TrimSuffix(strings.TrimSuffix(searxng, "/"), "/search")+"/search?format=json&q="+url.QueryEscape(query))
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
	return slices.DeleteFunc(hits, func(h hit) bool { return h.isIn([]string{"duckduckgo.com"}) }) // advertisements
}
