package main

import (
	"archive/zip"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
)

// table is LiteLLM's table of models.
type table map[string]row

// row has fields with numbers in their names, so it is no struct.
type row map[string]any

// fetchTable downloads LiteLLM's wheel into dir, and reads its table.
func fetchTable(requirement, dir string) (table, error) {
	download := exec.Command("python3", "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary", ":all:", "--dest", dir, requirement)
	download.Stderr = os.Stderr
	if err := download.Run(); err != nil {
		return nil, fmt.Errorf("cannot download %s: %w", requirement, err)
	}
	wheels, _ := filepath.Glob(filepath.Join(dir, "*.whl")) // The pattern is well-formed.
	if len(wheels) != 1 {
		return nil, fmt.Errorf("pip downloaded %d wheels for %s, not one", len(wheels), requirement)
	}
	wheel, err := zip.OpenReader(wheels[0])
	if err != nil {
		return nil, err
	}
	defer wheel.Close()
	file, err := wheel.Open("litellm/model_prices_and_context_window_backup.json")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var t table
	err = jsonio.Read(file, &t)
	return t, err
}

func (r row) number(field string) float64 {
	n, _ := r[field].(float64)
	return n
}

// rates returns the prices, with a tier for each size of prompt above which they rise.
func (r row) rates() llm.Rates {
	rates := r.ratesWith("")
	for field := range r {
		var thousands int
		_, _ = fmt.Sscanf(field, "input_cost_per_token_above_%dk_tokens", &thousands) // Any other field leaves zero.
		if suffix := fmt.Sprintf("_above_%dk_tokens", thousands); field == "input_cost_per_token"+suffix {
			tier := r.ratesWith(suffix)
			tier.InputTokensAbove = thousands * 1000
			tier.Output = cmp.Or(tier.Output, rates.Output)
			rates.Tiers = append(rates.Tiers, tier)
		}
	}
	slices.SortFunc(rates.Tiers, func(a, b llm.Rates) int { return a.InputTokensAbove - b.InputTokensAbove })
	return rates
}

func (r row) ratesWith(suffix string) llm.Rates {
	perMillion := func(field string) float64 { return r.number(field+suffix) * 1e6 }
	return llm.Rates{
		Input:      perMillion("input_cost_per_token"),
		Output:     perMillion("output_cost_per_token"),
		CacheRead:  perMillion("cache_read_input_token_cost"),
		CacheWrite: perMillion("cache_creation_input_token_cost"),
	}
}

// claude describes a Claude with adaptive thinking, but for its limits and prices.
func (r row) claude(id, name string) model {
	m := model{ID: id, Name: name, Reasoning: true, Input: []string{"text", "image"}}
	m.Compat = map[string]json.RawMessage{"forceAdaptiveThinking": json.RawMessage("true")}
	m.ThinkingLevelMap = map[string]*string{"minimal": nil}
	if r["thinking_always_on"] == true {
		m.ThinkingLevelMap["off"] = nil
	}
	for _, level := range []string{"xhigh", "max"} {
		if r["supports_"+level+"_reasoning_effort"] == true {
			m.ThinkingLevelMap[level] = &level
		}
	}
	return m
}

// completed rounds prices. A token without a price of its own for the cache costs what input does.
func completed(r llm.Rates) llm.Rates {
	round := func(price float64) float64 { return math.Round(max(price, 0)*1e6) / 1e6 }
	done := llm.Rates{
		Input:            round(r.Input),
		Output:           round(r.Output),
		CacheRead:        round(min(cmp.Or(r.CacheRead, r.Input), r.Input)),
		CacheWrite:       round(max(r.CacheWrite, r.Input)),
		InputTokensAbove: r.InputTokensAbove,
	}
	for _, tier := range r.Tiers {
		done.Tiers = append(done.Tiers, completed(tier))
	}
	return done
}
