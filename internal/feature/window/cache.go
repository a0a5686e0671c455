package window

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/core/store"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/llm"
)

func showCache(c *feature.Call) error {
	count, ok := feature.Number(cmp.Or(c.Args, "10"))
	if !ok || count == 0 {
		return errors.New("say how many requests to show, as in: /cache 30")
	}
	exchanges := c.Log().Exchanges(count)
	if len(exchanges) == 0 {
		c.UI.Show("No request has been counted yet.")
		return nil
	}
	reported := slices.ContainsFunc(exchanges, func(e history.Exchange) bool { return e.Reported })
	unreported := "This server reports no reuse. vLLM needs --enable-prompt-tokens-details for that, and SGLang --enable-cache-report."
	if c.Session().Routed().Model.API != llm.APIChatCompletions {
		unreported = "This provider reports no reuse. Most cache only prompts of at least 1024 tokens, and for minutes."
	}
	lines := []string{"reused    read  request"}
	for _, e := range exchanges {
		lines = append(lines, fmt.Sprintf("%6d %7d  %s", e.Reused, e.Processed, e.For))
		if e.Lost() > 0 && (reported || len(e.Changes) > 0) {
			lines = append(lines, describeMiss(e, reported))
		}
	}
	if !reported && len(exchanges) > 1 {
		lines = append(lines, unreported)
	}
	c.UI.Show(strings.Join(lines, "\n"))
	return nil
}

// describeMiss gives the size of a request's miss, if the server reports reuse, and its causes.
func describeMiss(e history.Exchange, reported bool) string {
	const maxCauses = 5
	causes := e.Causes()
	if len(causes) > maxCauses {
		causes = append(causes[:maxCauses-1], fmt.Sprint("and ", len(causes)-maxCauses+1, " more changes"))
	}
	size := "?"
	if reported {
		size = strconv.Itoa(e.Lost())
	}
	return fmt.Sprintf("  miss %7s  %s", size, strings.Join(causes, "\n"+strings.Repeat(" ", 16)))
}

// LastMiss describes the last miss of this directory's latest session, if there was one.
func LastMiss(sessions *store.Store) string {
	path, err := sessions.Latest("")
	if err != nil || path == "" {
		return ""
	}
	log, err := history.Read(path)
	if err != nil {
		return ""
	}
	defer log.Close()
	miss := ""
	for _, e := range log.Exchanges(100) {
		if e.Reported && e.Lost() > 0 {
			miss = fmt.Sprintf("in the latest session here, %d tokens were read again for %s: %s", e.Lost(), e.For, strings.Join(e.Causes(), "; "))
		}
	}
	return miss
}
