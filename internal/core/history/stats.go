package history

import (
	"maps"

	"github.com/pith/pith/llm"
)

// Stats sums up all branches of a session.
type Stats struct {
	// Messages counts those of all roles.
	Messages          int
	UserMessages      int
	AssistantMessages int
	ToolCalls         int
	ToolResults       int

	// Input, Output, CacheRead and CacheWrite are in tokens, and Cost is in US dollars.
	Input      int
	Output     int
	CacheRead  int
	CacheWrite int
	Cost       float64
}

// Stats counts the session. Each entry is read for this only once, and the
// first count of a long session does not hold up its run.
func (l *Log) Stats() Stats {
	for {
		l.mu.Lock()
		stats := l.stats
		done := l.counted == len(l.nodes) || l.closed
		if !done {
			l.count(l.counted)
			l.counted++
		}
		l.mu.Unlock()
		if done {
			return stats
		}
	}
}

// ReplyCosts returns what the replies of each model have cost, by "provider/id".
func (l *Log) ReplyCosts() map[string]float64 {
	l.Stats()
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.replyCosts)
}

func (l *Log) countCost(reply *llm.Message) {
	if reply.Usage.Cost.Total == 0 {
		return
	}
	if l.replyCosts == nil {
		l.replyCosts = map[string]float64{}
	}
	l.replyCosts[llm.Model{Provider: reply.Provider, ID: reply.Model}.String()] += reply.Usage.Cost.Total
}

// count adds node i to the stats. A copy on another branch was not paid for again.
func (l *Log) count(i int) {
	n := &l.nodes[i]
	s := &l.stats
	var spent struct {
		CopyOf  string    `json:"copyOf"`
		Usage   llm.Usage `json:"usage"`
		Message struct {
			Usage llm.Usage `json:"usage"`
		} `json:"message"`
	}
	switch {
	case n.isMessage(llm.RoleAssistant):
		if e := l.entry(i); e != nil && e.CopyOf == "" {
			s.AssistantMessages++
			s.ToolCalls += len(e.Message.Content.ToolCalls())
			spent.Usage = e.Message.Usage
			l.countCost(e.Message)
		}
	case n.isMessage(llm.RoleUser):
		s.UserMessages++
	case n.isMessage(llm.RoleToolResult) && l.decode(i, &spent):
		s.ToolResults++
		spent.Usage = spent.Message.Usage
	case n.is(KindUsage), n.is(KindCompaction), n.is(KindBranchSummary):
		l.decode(i, &spent)
	}
	if n.is(KindMessage) {
		s.Messages++
	}
	if spent.CopyOf != "" {
		return
	}
	s.Input += spent.Usage.Input
	s.Output += spent.Usage.Output
	s.CacheRead += spent.Usage.CacheRead
	s.CacheWrite += spent.Usage.CacheWrite
	s.Cost += spent.Usage.Cost.Total
}
