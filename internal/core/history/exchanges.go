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
	// earlierTurns is that of the reply, and reshaped says that the reply before had another.
	earlierTurns string
	reshaped     bool
	// competitor is what else pith ran on the same model since that request, if anything.
	competitor string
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
	case e.competitor != "":
		return []string{e.competitor + " used the same model, and took this session's place in the cache"}
	case e.template == llm.MissPerhapsTemplate:
		return []string{"the chat template has probably dropped the thinking of the last turn"}
	case e.hosted:
		return []string{"the history is unchanged, so the provider's cache had expired,", "takes no prompt this short, or refused earlier thinking"}
	}
	return []string{"pith changed nothing, so the server dropped its cache (a restart, another client, time)"}
}

// Lost returns how many tokens were read again although the cache had held them.
func (e Exchange) Lost() int {
	const (
		// Templates end a prompt differently, by up to this many tokens.
		templateSlack = 32
		// Servers that are not exact cache in blocks, and OpenAI's are this large.
		blockSize = 128
	)
	slack := templateSlack
	if !e.exact && len(e.Changes) == 0 {
		slack += blockSize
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
		l.compare(&requests[i], requests[i-1], nodes[i-1], nodes[i])
	}
	return requests[max(len(requests)-count, 0):]
}

func (e Exchange) promptTokens() int { return e.Reused + e.Processed }

// compare fills in how the request at the node to differs from the one before, at the node from.
func (l *Log) compare(r *Exchange, before Exchange, from, to int) {
	r.Expected = before.promptTokens()
	// Another version of a reply is asked for with the same prompt.
	isSamePrompt := l.nodes[to].parent == l.nodes[from].parent && r.promptTokens() == r.Expected
	if !isSamePrompt {
		r.Changes = l.changes(from, to)
	}
	if !r.hosted { // A provider caches any number of conversations.
		r.competitor = l.competitorFor(from, to)
	}
	r.reshaped = before.earlierTurns != "" && r.earlierTurns != "" && before.earlierTurns != r.earlierTurns
	if l.nodes[to].is(KindCompaction) {
		// A compaction sends only the start of the conversation, and then an instruction.
		const instructionTokens = 1024
		r.Expected = min(r.Expected, r.promptTokens()-instructionTokens)
	}
	// After an answer, the instruction for a summary is a user message like any other.
	isSummary := l.entry(to).Message == nil
	if isSummary && before.earlierTurns == llm.TurnsRewritten {
		followsAnswer := len(l.entry(from).Message.Content.ToolCalls()) == 0
		if followsAnswer {
			r.template = llm.MissTemplate
		}
	}
}

// request returns the exchange that node i records, if it is the answer to one.
func (l *Log) request(i int) (Exchange, bool) {
	n := &l.nodes[i]
	if !n.isMessage(llm.RoleAssistant) && !n.is(KindCompaction) && !n.is(KindBranchSummary) {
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
		exchange.earlierTurns = m.EarlierTurns
	}
	exchange.Reported = exchange.exact || usage.CacheRead+usage.CacheWrite > 0
	return exchange, true
}

// competitorFor names what else has used the model of the reply at to, since the request at from.
func (l *Log) competitorFor(from, to int) string {
	reply := l.entry(to).Message
	if reply == nil {
		return ""
	}
	for i := from + 1; i < len(l.nodes); i++ {
		if !l.nodes[i].is(KindUsage) {
			continue
		}
		e := l.entry(i)
		if e == nil || e.Provider != reply.Provider || e.Model != reply.Model {
			continue
		}
		// The usage of a subagent is recorded at its end, which for one in the background is later.
		beganBeforeReply := i <= to || e.Since != 0 && e.Since <= reply.Timestamp
		if !beganBeforeReply {
			continue
		}
		switch e.UsageKind {
		case "subagent":
			return "a subagent"
		case "hook":
			return "a hook"
		default:
			return "an extension"
		}
	}
	return ""
}

// changes names what the log records between two requests.
func (l *Log) changes(from, to int) []string {
	var changes []string
	old := l.branch(from)
	path := l.branch(to)
	shared := sharedLength(old, path)
	if m := l.firstMessage(old[shared:]); m != nil {
		changes = append(changes, "the history took another turn at "+Describe(m))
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

// firstMessage returns the first message on a path that is no system message, or nil.
func (l *Log) firstMessage(path []int) *llm.Message {
	for _, i := range path {
		e := l.entry(i)
		if e == nil {
			continue
		}
		if m := e.message(); m != nil && m.Role != llm.RoleSystem {
			return m
		}
	}
	return nil
}

// describeChange says how an entry changed the prompt, or returns "" if it only added to it.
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
