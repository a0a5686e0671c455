package config

import (
	"encoding/json"
	"maps"
	"net/textproto"
	"slices"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
)

// Model is a model with its provider's defaults and overrides applied.
// ContextWindow and MaxTokens are zero unless configured or discovered.
type Model struct {
	llm.Model
	// Headers are all that a request needs: the model's over the provider's.
	Headers map[string]Secret
	// SaysReasoning is set if the user has written "reasoning", whether true or false.
	SaysReasoning bool
}

type rawObject = map[string]json.RawMessage

var (
	modelKeys = []string{
		"type", "id", "name", "api", "baseUrl", "reasoning", "thinkingLevelMap", "input", "cost", "contextWindow",
		"maxTokens", "samplingParams", "samplingParamsByThinkingLevel", "headers", "compat",
	}
	costKeys = []string{"input", "output", "cacheRead", "cacheWrite", "tiers", "inputTokensAbove"}
)

// read lays a model's definition or override over m. Objects merge field by
// field, into new maps, since the old ones may be the caller's.
func (m *Model) read(object jsonfile.Value, env Env, ignored *ignoredKeys) {
	for name, v := range object.Fields() {
		switch name {
		case "type":
			v.OneOf(typeChat, typeImage, typeClassifier)
		case "id":
			m.ID = v.Text()
		case "name":
			m.Name = v.Text()
		case "api":
			m.API = v.Text()
		case "baseUrl":
			m.BaseURL = ReadBaseURL(v)
		case "reasoning":
			m.Reasoning = v.Bool()
			m.SaysReasoning = true
		case "thinkingLevelMap":
			m.ThinkingLevelMap = MergeMaps(m.ThinkingLevelMap, readThinkingLevelMap(v))
		case "input":
			m.Input = nil
			for _, kind := range v.Elements() {
				m.Input = append(m.Input, kind.OneOf("text", "image"))
			}
		case "cost":
			readRates(&m.Cost, v, ignored)
		case "contextWindow":
			m.ContextWindow = readSize(v)
		case "maxTokens":
			m.MaxTokens = readSize(v)
			m.OwnMaxTokens = 0 // The limit is the user's, even if it equals the catalogue's.
		case "samplingParams":
			m.SamplingParams = MergeMaps(m.SamplingParams, readRawObject(v))
		case "samplingParamsByThinkingLevel":
			m.readSamplingByLevel(v)
		case "headers":
			m.Headers = MergeMaps(m.Headers, readHeaders(v, env))
		case "compat":
			m.Compat = mergeCompat(m.Compat, readRawObject(v))
		case "inputLimits", "promptCache":
			ignored.unsupported = append(ignored.unsupported, v.Key)
		default:
			ignored.addUnknown(v, name, modelKeys)
		}
	}
}

// readSize reads a number of tokens above zero.
func readSize(v jsonfile.Value) int {
	if v.Number() <= 0 {
		return v.Int(1) // This reports the fault.
	}
	return ReadCount(v)
}

func (m *Model) readSamplingByLevel(object jsonfile.Value) {
	changed := map[llm.ThinkingLevel]rawObject{}
	for name, v := range object.Fields() {
		level := parseThinkingLevel(v, name)
		changed[level] = MergeMaps(m.SamplingParamsByLevel[level], readRawObject(v))
	}
	m.SamplingParamsByLevel = MergeMaps(m.SamplingParamsByLevel, changed)
}

func readThinkingLevelMap(object jsonfile.Value) map[llm.ThinkingLevel]*string {
	words := map[llm.ThinkingLevel]*string{}
	for name, v := range object.Members() {
		var word *string
		if !v.IsNull() {
			word = new(v.Text())
		}
		words[parseThinkingLevel(v, name)] = word
	}
	return words
}

func readRates(rates *llm.Rates, object jsonfile.Value, ignored *ignoredKeys) {
	for name, v := range object.Fields() {
		if v.IsNegative() && slices.Contains(costKeys, name) { // Routers list such a price for "it depends".
			ignored.negative = append(ignored.negative, v.Key)
			continue
		}
		switch name {
		case "input":
			rates.Input = v.Amount()
		case "output":
			rates.Output = v.Amount()
		case "cacheRead":
			rates.CacheRead = v.Amount()
		case "cacheWrite":
			rates.CacheWrite = v.Amount()
		case "inputTokensAbove":
			rates.InputTokensAbove = ReadCount(v)
		case "tiers":
			tiers := v.Elements()
			rates.Tiers = make([]llm.Rates, len(tiers))
			for i, tier := range tiers {
				readRates(&rates.Tiers[i], tier, ignored)
			}
		case "imageOutput":
			ignored.unsupported = append(ignored.unsupported, v.Key)
		default:
			ignored.addUnknown(v, name, costKeys)
		}
	}
}

func readHeaders(object jsonfile.Value, env Env) map[string]Secret {
	headers := map[string]Secret{}
	for name, v := range object.Fields() {
		headers[textproto.CanonicalMIMEHeaderKey(name)] = readSecret(v, env)
	}
	return headers
}

func readRawObject(object jsonfile.Value) rawObject {
	fields := rawObject{}
	for name, v := range object.Members() {
		fields[name] = v.Raw()
	}
	return fields
}

// MergeMaps returns a new map of over's entries and base's others, or nil if
// there are none.
func MergeMaps[K comparable, V any](base, over map[K]V) map[K]V {
	if len(base)+len(over) == 0 {
		return nil
	}
	merged := make(map[K]V, len(base)+len(over))
	maps.Copy(merged, base)
	maps.Copy(merged, over)
	return merged
}

// mergeCompat is [MergeMaps] that also joins objects one level down, such as
// chatTemplateKwargs.
func mergeCompat(base, over rawObject) rawObject {
	merged := MergeMaps(base, over)
	for key := range over {
		var lower, upper jsonio.Object
		if jsonio.Unmarshal(base[key], &lower) != nil || jsonio.Unmarshal(over[key], &upper) != nil || upper == nil {
			continue
		}
		for _, member := range upper {
			lower.Set(member.Key, member.Value)
		}
		merged[key] = jsonio.MustMarshal(lower)
	}
	return merged
}
