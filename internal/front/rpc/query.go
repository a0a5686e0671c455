package rpc

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/core/agent"
	"github.com/pith/pith/internal/core/history"
	"github.com/pith/pith/internal/feature"
	"github.com/pith/pith/internal/provider/fault"
	"github.com/pith/pith/llm"
)

// query answers the commands that change nothing.
func (s *Server) query(ctx context.Context, r *request) (any, error) {
	session := s.app.Session()
	log := s.app.Log()
	switch r.Type {
	case "get_state":
		return s.state(ctx), nil
	case "get_session_stats":
		return s.stats(ctx), nil
	case "get_messages":
		return object{"messages": session.Messages()}, nil
	case "get_last_assistant_text":
		return object{"text": orNull(agent.LastAnswer(session.Messages()))}, nil
	case "get_available_thinking_levels":
		return object{"levels": session.Model().ThinkingLevels()}, nil
	case "get_available_models":
		models, err := s.app.Models.List(ctx, "")
		for i := range models {
			models[i] = withDefaults(models[i])
		}
		return object{"models": models}, err
	case "get_commands":
		var commands []object
		for _, c := range s.app.Agent().Commands() {
			if details := feature.DetailsOf(c); !details.Unlisted && details.Origin != feature.BuiltIn {
				commands = append(commands, object{
					"name":        c.Name,
					"description": c.Description,
					"source":      details.Origin,
					"sourceInfo":  details.Source,
				})
			}
		}
		return object{"commands": commands}, nil
	case "get_fork_messages":
		var messages []object
		for _, e := range log.UserMessages() {
			if text := e.Message.Content.Text(); text != "" {
				messages = append(messages, object{"entryId": e.ID, "text": text})
			}
		}
		return object{"messages": messages}, nil
	case "get_entries":
		records, leafID, err := log.Records(r.Since)
		entries := make([]json.RawMessage, len(records))
		for i, record := range records {
			entries[i] = record.JSON
		}
		return object{"entries": entries, "leafId": orNull(leafID)}, err
	case "get_tree":
		records, leafID, err := log.Records("")
		return encodeTree(records, log.Labels(), leafID), err
	}
	return nil, fmt.Errorf("Unknown command: %s", r.Type) //nolint:staticcheck // Pi's clients match these words
}

func (s *Server) model(ctx context.Context) llm.Model { return withDefaults(s.app.Models.Current(ctx)) }

// withDefaults fills in Pi's figures where neither the configuration nor the
// server gives one, since Pi's clients divide by them.
func withDefaults(model llm.Model) llm.Model {
	model.ContextWindow = cmp.Or(model.ContextWindow, 128000)
	model.MaxTokens = cmp.Or(model.MaxTokens, min(16384, model.ContextWindow))
	if u, err := url.Parse(model.BaseURL); err == nil && u.Host != "" {
		model.BaseURL = fault.Address(u)
	}
	return model
}

// identity returns the fields that name the session.
func (s *Server) identity() object {
	fields := object{"sessionId": s.app.Session().ID()}
	if path := s.app.Log().Path(); path != "" {
		fields["sessionFile"] = path
	}
	return fields
}

func (s *Server) state(ctx context.Context) object {
	session := s.app.Session()
	model := s.model(ctx) // This may wait for the server, so the rest is read after it.
	behavior := session.Behavior()
	steering, followUps := session.Queued()
	state := object{
		"model":                 model,
		"thinkingLevel":         session.Thinking(),
		"isStreaming":           session.Running() != nil && !s.app.Working(),
		"steeringMode":          queueMode(behavior.SteerAll),
		"followUpMode":          queueMode(behavior.FollowUpAll),
		"messageCount":          len(session.Messages()),
		"pendingMessageCount":   len(steering) + len(followUps),
		"isCompacting":          s.compacting.Load(),
		"autoCompactionEnabled": !behavior.Compaction.Manual,
	}
	maps.Copy(state, s.identity())
	if name := session.Name(); name != "" {
		state["sessionName"] = name
	}
	return state
}

func (s *Server) stats(ctx context.Context) object {
	log := s.app.Log()
	window := s.model(ctx).ContextWindow
	tokens, measured := log.Tokens()
	usage := object{"tokens": tokens, "contextWindow": window, "percent": 100 * float64(tokens) / float64(window)}
	isSummary := func(m *llm.Message) bool { return m.Role == llm.RoleCompactionSummary }
	if !measured && slices.ContainsFunc(log.Messages(), isSummary) {
		usage["tokens"] = nil
		usage["percent"] = nil
	}
	sum := log.Stats()
	stats := object{
		"userMessages":      sum.UserMessages,
		"assistantMessages": sum.AssistantMessages,
		"totalMessages":     sum.Messages,
		"toolCalls":         sum.ToolCalls,
		"toolResults":       sum.ToolResults,
		"cost":              sum.Cost,
		"contextUsage":      usage,
		"tokens": object{
			"input":      sum.Input,
			"output":     sum.Output,
			"cacheRead":  sum.CacheRead,
			"cacheWrite": sum.CacheWrite,
			"total":      sum.Input + sum.Output + sum.CacheRead + sum.CacheWrite,
		},
	}
	maps.Copy(stats, s.identity())
	return stats
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// encodeTree nests each entry in its parent, and so as deep as the session is long.
func encodeTree(records []history.Record, labels map[string]*history.Entry, leafID string) json.RawMessage {
	const root = -1
	position := map[string]int{"": root}
	children := map[int][]int{}
	for i, record := range records {
		parent := position[record.ParentID]
		children[parent] = append(children[parent], i)
		position[record.ID] = i
	}
	out := []byte(`{"tree":`)
	var writeChildren func(parent int)
	writeChildren = func(parent int) {
		out = append(out, '[')
		for n, i := range children[parent] {
			if n > 0 {
				out = append(out, ',')
			}
			out = append(append(out, `{"entry":`...), jsonio.MustMarshal(records[i].JSON)...)
			if label := labels[records[i].ID]; label != nil {
				out = fmt.Appendf(out, `,"label":%s,"labelTimestamp":%s`, jsonio.MustMarshal(label.Label), jsonio.MustMarshal(label.Timestamp))
			}
			out = append(out, `,"children":`...)
			writeChildren(i)
			out = append(out, '}')
		}
		out = append(out, ']')
	}
	writeChildren(root)
	return fmt.Appendf(out, `,"leafId":%s}`, jsonio.MustMarshal(orNull(leafID)))
}
