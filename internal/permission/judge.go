package permission

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/permission/dialect"
	"github.com/pith/pith/sandbox"
)

// judge is a policy as it stands at one call.
type judge struct {
	*place
	policy *Policy
	rules  access.Rules
	mode   access.Mode
	// agents are the lists of the subagent and its parents, and commands those of the prompt.
	agents, commands []access.Limit
	// variables are known to a script.
	variables map[string]string
	// confined says that a script runs where it can change nothing.
	confined bool
	// needsFiles is false if nothing depends on which files a script names.
	needsFiles bool
}

func (p *Policy) newJudge(ctx context.Context, box sandbox.Sandbox) *judge {
	j := &judge{place: p.placeIn(ctx, box), policy: p, rules: p.InForce(), mode: p.Mode()}
	p.mu.Lock()
	j.commands = slices.Clip(p.commands)
	p.mu.Unlock()
	for ancestor := p; ancestor != nil; ancestor = ancestor.parent {
		if ancestor.agent.Allowed != nil {
			j.agents = append(j.agents, ancestor.agent)
		}
		j.rules.Deny = slices.Concat(j.rules.Deny, ancestor.agent.Disallowed)
	}
	for _, command := range j.commands {
		j.rules.Deny = slices.Concat(j.rules.Deny, command.Disallowed)
	}
	hasLists := len(j.agents) > 0 || len(j.commands) > 0
	j.needsFiles = j.mode != access.Open || hasLists || j.barsSomeFiles()
	return j
}

// barsSomeFiles reports whether any rule that denies or asks has a pattern of paths.
func (j *judge) barsSomeFiles() bool {
	return slices.ContainsFunc(j.rules.Deny, access.Rule.IsAboutFiles) || slices.ContainsFunc(j.rules.Ask, access.Rule.IsAboutFiles)
}

// allowsAll reports whether every call runs, so that none need be judged.
func (j *judge) allowsAll() bool {
	return !j.needsFiles && len(j.rules.Deny) == 0 && len(j.rules.Ask) == 0
}

// decide judges a use. Vouched says that a hook has allowed it.
func (j *judge) decide(use dialect.Use, vouched bool) (v Verdict) {
	acts, unsure := j.acts(use)
	for _, a := range acts {
		v.merge(j.barred(a, access.Deny))
		v.merge(j.barred(a, access.Ask))
	}
	if v.Kind == access.Deny {
		return v
	}
	if unsure != "" {
		acts = []act{{use: use, unknown: unsure}}
	}
	for _, a := range acts {
		if j.needsAllowing(a) {
			v.merge(j.allowed(a, use, vouched))
		}
	}
	if v.Kind == access.Ask && j.refusesToAsk() {
		v.Kind = access.Deny
		v.Reason += ", and the mode dontAsk refuses what would be asked"
	}
	v.Kind = max(v.Kind, access.Allow)
	return v
}

// needsAllowing reports whether it is not enough for an act that no rule bars it.
func (j *judge) needsAllowing(a act) bool {
	return !a.implied || (a.writesFile() && j.protected(*a.file))
}

func (j *judge) refusesToAsk() bool {
	if j.mode == access.Plan {
		return j.policy.Base() == access.DontAsk
	}
	return j.mode == access.DontAsk
}

// barred applies the rules that deny, or those that ask. Where one may apply, the user is asked.
func (j *judge) barred(a act, kind access.Kind) (v Verdict) {
	for _, r := range *j.rules.List(kind) {
		surely, maybe := j.bars(r, kind, a)
		if surely {
			return verdictOf(r, kind, a)
		}
		if !maybe {
			continue
		}
		reason := r.String() + " may apply, depending on what the arguments expand to"
		if a.unknown != "" {
			reason = r.String() + " may apply: " + a.unknown
		}
		v = Verdict{Kind: access.Ask, Reason: reason, firm: true}
	}
	return v
}

// verdictOf returns the verdict of a rule that surely bars an act.
func verdictOf(r access.Rule, kind access.Kind, a act) Verdict {
	reason := r.String() + " denies it"
	if kind == access.Ask {
		reason = r.String() + " asks about it"
	}
	if a.detail != "" {
		reason += ", since " + plain.Visible(a.detail)
	}
	return Verdict{Kind: kind, Reason: reason, firm: true, ofFile: a.file != nil && access.ReadsFiles(r.Tool)}
}

// bars reports whether a rule that denies or asks applies to an act, or else whether it may once the unknown is known.
func (j *judge) bars(r access.Rule, kind access.Kind, a act) (surely, maybe bool) {
	asException := act{use: dialect.Use{Name: r.Tool}, command: a.command, file: a.file}
	if j.allows(r.Except, asException, dialect.Use{}) {
		return false, false
	}
	switch {
	case a.use.Name == access.Bash:
		return barsScript(r, a)
	case r.IsAboutFiles() && a.file == nil:
		return false, r.Names(a.use.Name)
	case r.IsAboutFiles():
		writesUnreadable := r.Tool == access.Read && access.WritesFiles(a.use.Name)
		applies := r.Names(a.use.Name) || writesUnreadable
		return applies && j.Covers(r, kind, *a.file), false
	case a.use.Input == nil:
		return false, false // A rule against the whole of a file tool does not reach the files of a script.
	}
	// An edit shows parts of its file, so a rule against all reading applies to it too.
	editsUnreadable := barsAllReading(r) && a.use.Name == access.Edit
	return matchesUse(r, a.use) || editsUnreadable, false
}

// barsScript is [judge.bars] for a whole script, or for one of its commands.
func barsScript(r access.Rule, a act) (surely, maybe bool) {
	_, _, ofParameter := r.Parameter()
	ofCommands := r.Tool == access.Bash && r.Scoped() && !ofParameter
	hasExceptions := r.Tool == access.Bash && r.Except != nil
	isUnknown := a.unknown != ""
	switch {
	case a.command != nil && (hasExceptions || ofCommands):
		return barsCommand(cmp.Or(r.Specifier, "*"), a.command)
	case a.command != nil:
		return false, false
	case hasExceptions, r.IsAboutFiles():
		return false, isUnknown
	case ofCommands:
		return matchCommand(r.Specifier, strings.TrimSpace(a.use.Text("command"))), isUnknown
	}
	return a.use.Input != nil && matchesUse(r, a.use), false
}

// Matches reports whether a rule applies to a use, or may.
func (p *Policy) Matches(ctx context.Context, box sandbox.Sandbox, r access.Rule, use dialect.Use) bool {
	if !r.Names(use.AllNames()...) {
		return false
	}
	j := p.newJudge(ctx, box)
	j.needsFiles = false
	acts, _ := j.acts(use)
	return slices.ContainsFunc(acts, func(a act) bool {
		surely, maybe := j.bars(r, access.Ask, a)
		return surely || maybe
	})
}
