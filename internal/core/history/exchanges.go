package history

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pith/pith/llm"
)

// Exchange is a past request, as the cache saw it.
type Exchange struct {
	// For names what it asked for.
	For               string
	Reused, Processed int
	// Reported says that the server is known to count what it reuses.
	Reported bool
	// exact says that the server reuses single tokens, as llama-server does.
	exact bool
	// hosted says that the request was in an API that only cloud providers speak.
	hosted bool
	// Expected is how many tokens the request before it left in the cache.
	Expected int
	// Changes are what happened to the prompt since that request, other than growth.
	Changes []string
	// template is what the provider knew of the chat template's part in a miss.
	template llm.CacheMiss
	// turns is the reply's [llm.Message.EarlierTurns], and reshaped says that the reply before had another.
	turns    string
	reshaped bool
	// rival is what else pith ran on the same model since that request, if anything.
	rival string
}

// Causes names what made the server read again, the surest cause only. It is
// meant for a request that has [Exchange.Lost] tokens.
func (e Exchange) Causes() []string {
	switch {
	case len(e.Changes) > 0:
		return e.Changes
	case e.reshaped:
		return []string{`pith sent the earlier turns in another form, as after a change of "oldThinking" or of the chat template`}
	case e.template == llm.MissDate:
		return []string{"the chat template prints the date, and the day has changed"}
	case e.template == llm.MissTemplate:
		return []string{"the chat template rewrote the last turn, since a message followed it"}
	case e.rival != "":
		return []string{e.rival + " used the same model, and took this session's place in the cache"}
	case e.template == llm.MissPerhapsTemplate:
		return []string{"the chat template has probably dropped the thinking of the last turn"}
	case e.hosted:
		return []string{"the history is unchanged, so the provider's cache had expired,", "takes no prompt this short, or refused earlier thinking"}
	}
	return []string{"pith changed nothing, so the server dropped its cache (a restart, another client, time)"}
}

// Lost returns how many tokens were read again although the cache had held them.
func (e Exchange) Lost() int {
	slack := 32 // templates end a prompt differently
	if !e.exact && len(e.Changes) == 0 {
		slack += 128 // others cache in blocks, and OpenAI's are this large
	}
	if lost := min(e.Expected-e.Reused, e.Processed); lost > slack {
		return lost
	}
	return 0
}

// Exchanges returns up to count of the latest requests on any branch, oldest first.
func (l *Log) Exchanges(count int) []Exchange {
	l.mu.Lock()
	defer l.mu.Unlock()
	var requests []Exchange
	var nodes []int
	for i := len(l.nodes) - 1; i >= 0 && len(requests) <= count; i-- {
		if r, ok := l.request(i); ok {
			requests = append(requests, r)
			nodes = append(nodes, i)
		}
	}
	slices.Reverse(requests)
	slices.Reverse(nodes)
	for i := 1; i < len(requests); i++ {
		requests[i].Expected = requests[i-1].Reused + requests[i-1].Processed
		// Another version of a reply is asked for with the same prompt.
		if l.nodes[nodes[i]].parent != l.nodes[nodes[i-1]].parent || requests[i].Reused+requests[i].Processed != requests[i].Expected {
			requests[i].Changes = l.changes(nodes[i-1], nodes[i])
		}
		r := &requests[i]
		if !r.hosted { // A provider caches any number of conversations.
			r.rival = l.rival(nodes[i-1], nodes[i])
		}
		before := requests[i-1].turns
		r.reshaped = before != "" && r.turns != "" && before != r.turns
		if l.nodes[nodes[i]].is(KindCompaction) { // that one is shorter by design
			const instruction = 1024
			r.Expected = min(r.Expected, r.Reused+r.Processed-instruction)
		}
		// After an answer, the instruction for a summary is a user message like any other.
		isSummary := l.entry(nodes[i]).Message == nil
		if isSummary && before == llm.TurnsRewritten && len(l.entry(nodes[i-1]).Message.Content.ToolCalls()) == 0 {
			r.template = llm.MissTemplate
		}
	}
	return requests[max(len(requests)-count, 0):]
}

func (l *Log) request(i int) (Exchange, bool) {
	if n := &l.nodes[i]; !n.isMessage(llm.RoleAssistant) && !n.is(KindCompaction) && !n.is(KindBranchSummary) {
		return Exchange{}, false
	}
	e := l.entry(i)
	if e == nil || e.CopyOf != "" {
		return Exchange{}, false
	}
	usage := e.Usage
	purpose := "a summary"
	if e.Message != nil {
		usage = &e.Message.Usage
		purpose = Describe(e.Message)
	}
	if usage == nil || usage.Prompt() == 0 {
		return Exchange{}, false
	}
	exchange := Exchange{For: purpose, Reused: usage.CacheRead, Processed: usage.Prompt() - usage.CacheRead}
	if m := e.Message; m != nil {
		exchange.exact = m.Timings != nil
		exchange.hosted = m.API != "" && m.API != llm.APIChatCompletions
		exchange.template = m.CacheMiss
		exchange.turns = m.EarlierTurns
	}
	exchange.Reported = exchange.exact || usage.CacheRead+usage.CacheWrite > 0
	return exchange, true
}

// rival names what else has used the model of the reply at to, since the request at from.
func (l *Log) rival(from, to int) string {
	reply := l.entry(to).Message
	if reply == nil {
		return ""
	}
	for i := from + 1; i < len(l.nodes); i++ {
		if !l.nodes[i].is(KindUsage) {
			continue
		}
		// The usage of a subagent is recorded at its end, which for one in the background is later.
		e := l.entry(i)
		if e == nil || e.Provider != reply.Provider || e.Model != reply.Model || i > to && (e.Since == 0 || e.Since > reply.Timestamp) {
			continue
		}
		return cmp.Or(map[string]string{"subagent": "a subagent", "hook": "a hook"}[e.UsageKind], "an extension")
	}
	return ""
}

// changes names what the log records between two requests.
func (l *Log) changes(from, to int) []string {
	var changes []string
	old := l.branch(from)
	path := l.branch(to)
	shared := 0
	for shared < min(len(old), len(path)) && old[shared] == path[shared] {
		shared++
	}
	for _, i := range old[shared:] {
		if e := l.entry(i); e != nil && e.message() != nil && e.message().Role != llm.RoleSystem {
			changes = append(changes, "the history took another turn at "+Describe(e.message()))
			break
		}
	}
	if l.nodes[from].is(KindCompaction) {
		changes = append(changes, "the history was compacted, so what was kept now follows the summary")
	}
	for _, i := range path[shared:] {
		if e := l.entry(i); e != nil && e.CopyOf == "" && i != to {
			if change := l.describeChange(e); change != "" {
				changes = append(changes, change)
			}
		}
	}
	return slices.Compact(changes)
}

func (l *Log) describeChange(e *Entry) string {
	switch m := e.Message; {
	case e.Kind == KindModelChange:
		return "the model became " + e.ModelID
	case e.Kind == KindThinkingChange:
		return "thinking became " + string(e.ThinkingLevel) + ", which some templates write into the prompt"
	case e.Kind == KindCompaction:
		return "a summary took the place of older messages"
	case e.Kind == KindContextEdit:
		verb := cmp.Or(e.Undo, "edited")
		if string(e.Replacement) == "null" {
			verb = deleted
		}
		if target := l.original(e.TargetID); target != nil {
			return Describe(target) + " was " + verb
		}
	case m != nil && m.Role == llm.RoleSystem:
		var parts []string
		for _, section := range m.Sections {
			parts = append(parts, section.Name)
		}
		for _, tool := range slices.Concat(m.ToolsAdded, m.ToolsRemoved) {
			parts = append(parts, "the tool "+tool.Name)
		}
		return "the system prompt changed (" + strings.Join(parts, ", ") + ")"
	}
	return ""
}
