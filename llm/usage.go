package llm

// Usage counts the tokens of one reply. Input leaves out what was read from
// or written to a cache; Output includes Reasoning.
type Usage struct {
	Input       int  `json:"input"`
	Output      int  `json:"output"`
	CacheRead   int  `json:"cacheRead"`
	CacheWrite  int  `json:"cacheWrite"`
	Reasoning   int  `json:"reasoning,omitzero"`
	TotalTokens int  `json:"totalTokens"`
	Cost        Cost `json:"cost"`
	// CacheWrite1h is the part of CacheWrite that is kept for an hour, which costs
	// twice the input rate.
	CacheWrite1h int `json:"cacheWrite1h,omitzero"`
	// CacheWrite12h is the part of CacheWrite that is kept for twelve hours, which
	// costs two and a half times the input rate.
	CacheWrite12h int `json:"cacheWrite12h,omitzero"`
}

// Prompt returns the size of the whole prompt, cached or not.
func (u Usage) Prompt() int { return u.Input + u.CacheRead + u.CacheWrite }

// Add returns the sum of two usages. Its cost counts as an estimate.
func (u Usage) Add(v Usage) Usage {
	return Usage{
		Input:         u.Input + v.Input,
		Output:        u.Output + v.Output,
		CacheRead:     u.CacheRead + v.CacheRead,
		CacheWrite:    u.CacheWrite + v.CacheWrite,
		CacheWrite1h:  u.CacheWrite1h + v.CacheWrite1h,
		CacheWrite12h: u.CacheWrite12h + v.CacheWrite12h,
		Reasoning:     u.Reasoning + v.Reasoning,
		TotalTokens:   u.TotalTokens + v.TotalTokens,
		Cost: Cost{
			Input:      u.Cost.Input + v.Cost.Input,
			Output:     u.Cost.Output + v.Cost.Output,
			CacheRead:  u.Cost.CacheRead + v.Cost.CacheRead,
			CacheWrite: u.Cost.CacheWrite + v.Cost.CacheWrite,
			Total:      u.Cost.Total + v.Cost.Total,
		},
	}
}

// Cost is what a reply cost, in US dollars.
type Cost struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cacheRead"`
	CacheWrite float64 `json:"cacheWrite"`
	Total      float64 `json:"total"`
	// Billed says that Total is the provider's own figure, not an estimate.
	Billed bool `json:"totalFromProvider,omitzero"`
}

// Rates are a model's prices, in US dollars per million tokens.
type Rates struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cacheRead"`
	CacheWrite float64 `json:"cacheWrite"`
	// Tiers replace these rates for a whole request: of those whose
	// InputTokensAbove the prompt exceeds, the highest applies.
	Tiers            []Rates `json:"tiers,omitempty"`
	InputTokensAbove int     `json:"inputTokensAbove,omitzero"`
}

// Price returns what u costs at these rates. A total that was billed stands.
func (r Rates) Price(u Usage) Cost {
	rates := r
	for _, tier := range r.Tiers {
		if u.Prompt() > tier.InputTokensAbove && tier.InputTokensAbove >= rates.InputTokensAbove {
			rates = tier
		}
	}
	shortWrites := rates.CacheWrite * float64(u.CacheWrite-u.CacheWrite1h-u.CacheWrite12h)
	longWrites := rates.Input * (2*float64(u.CacheWrite1h) + 2.5*float64(u.CacheWrite12h))
	c := Cost{
		Input:      rates.Input * float64(u.Input) / 1e6,
		Output:     rates.Output * float64(u.Output) / 1e6,
		CacheRead:  rates.CacheRead * float64(u.CacheRead) / 1e6,
		CacheWrite: (shortWrites + longWrites) / 1e6,
	}
	c.Total = c.Input + c.Output + c.CacheRead + c.CacheWrite
	if u.Cost.Billed {
		c.Total = u.Cost.Total
		c.Billed = true
	}
	return c
}

// Timings are llama-server's account of a request.
type Timings struct {
	// Reused prompt tokens came from the cache; Processed ones did not.
	Reused          int     `json:"cache_n"`
	Processed       int     `json:"prompt_n"`
	PromptPerSecond float64 `json:"prompt_per_second"`
	OutputPerSecond float64 `json:"predicted_per_second"`
}
