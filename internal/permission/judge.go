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

// Verdict is what comes of a use.
type Verdict struct {
	Kind access.Kind
	// Reason says why it is not allowed.
	Reason string
	// firm says that a rule asks, which nothing that allows can overrule. Otherwise suggested are rules that would allow it.
	firm      bool
	suggested []string
	// ofFile says that the rule is one against reading a file that the call names, so that a yes is a yes to reading it.
	ofFile bool
}

// merge keeps the stronger of two verdicts.
func (v *Verdict) merge(other Verdict) {
	switch {
	case other.Kind > v.Kind, other.Kind == v.Kind && other.firm && !v.firm:
		*v = other
	case other.Kind == v.Kind && (v.suggested == nil || other.suggested == nil):
		v.suggested = nil
	case other.Kind == v.Kind:
		v.suggested = append(v.suggested, slices.DeleteFunc(other.suggested, func(rule string) bool {
			return slices.Contains(v.suggested, rule)
		})...)
	}
}

// judge is a policy as it stands at one call.
type judge struct {
	*place
	policy *Policy
	rules  access.Rules
	mode   access.Mode
	// agents are the lists of the subagent and its parents, and commands those of the prompt.
	agents, commands []access.Limit
	// variables are known to a script. Confined says that it runs where it can change nothing.
	variables map[string]string
	confined  bool
	// needsFiles is false if nothing depends on which files a script names.
	needsFiles bool
}

func (p *Policy) newJudge(ctx context.Context, box sandbox.Sandbox) *judge {
	j := &judge{place: p.placeIn(ctx, box), policy: p, rules: p.InForce(), mode: p.Mode()}
	p.mu.Lock()
	j.commands = slices.Clip(p.commands)
	p.mu.Unlock()
	for ; p != nil; p = p.parent {
		if p.agent.Allowed != nil {
			j.agents = append(j.agents, p.agent)
		}
		j.rules.Deny = slices.Concat(j.rules.Deny, p.agent.Disallowed)
	}
	for _, command := range j.commands {
		j.rules.Deny = slices.Concat(j.rules.Deny, command.Disallowed)
	}
	j.needsFiles = j.mode != access.Open || len(j.agents)+len(j.commands) > 0 || slices.ContainsFunc(slices.Concat(j.rules.Deny, j.rules.Ask), access.Rule.IsAboutFiles)
	return j
}

// idle reports whether all calls run.
func (j *judge) idle() bool { return !j.needsFiles && len(j.rules.Deny)+len(j.rules.Ask) == 0 }

// decide judges a use, which a hook may have allowed.
func (j *judge) decide(use dialect.Use, vouched bool) (v Verdict) {
	acts, unsure := j.acts(use)
	for _, a := range acts {
		v.merge(j.barred(a, access.Deny))
		v.merge(j.barred(a, access.Ask))
	}
	if v.Kind == access.Deny {
		return v
	}
	needed := slices.DeleteFunc(acts, func(a act) bool {
		return a.named && (a.file == nil || !access.WritesFiles(a.use.Name) || !j.protected(*a.file))
	})
	if unsure != "" {
		needed = []act{{use: use, unknown: unsure}}
	}
	for _, a := range needed {
		v.merge(j.allowed(a, use, vouched))
	}
	if v.Kind == access.Ask && (j.mode == access.DontAsk || j.mode == access.Plan && j.policy.Base() == access.DontAsk) {
		v.Kind = access.Deny
		v.Reason = v.Reason + ", and the mode dontAsk refuses what would be asked"
	}
	v.Kind = max(v.Kind, access.Allow)
	return v
}

// barred applies the rules that deny, or those that ask. Where one may apply, the user is asked.
func (j *judge) barred(a act, kind access.Kind) (v Verdict) {
	for _, r := range *j.rules.List(kind) {
		surely, maybe := j.bars(r, kind, a)
		switch {
		case surely:
			reason := r.String() + " denies it"
			if kind == access.Ask {
				reason = r.String() + " asks about it"
			}
			if a.detail != "" {
				reason += ", since " + plain.Visible(a.detail)
			}
			return Verdict{Kind: kind, Reason: reason, firm: true, ofFile: a.file != nil && access.ReadsFiles(r.Tool)}
		case maybe && a.unknown != "":
			v = Verdict{Kind: access.Ask, Reason: r.String() + " may apply: " + a.unknown, firm: true}
		case maybe:
			v = Verdict{
				Kind:   access.Ask,
				Reason: r.String() + " may apply, depending on what the arguments expand to",
				firm:   true,
			}
		}
	}
	return v
}

func (j *judge) bars(r access.Rule, kind access.Kind, a act) (surely, maybe bool) {
	_, _, ofParameter := r.Parameter()
	ofCommands := r.Tool == access.Bash && r.Scoped() && !ofParameter
	switch excepting := r.Except != nil && r.Tool == access.Bash && a.use.Name == access.Bash; {
	case j.allows(r.Except, act{use: dialect.Use{Name: r.Tool}, command: a.command, file: a.file}, dialect.Use{}):
		return false, false
	case excepting && a.command != nil:
		return barsCommand(cmp.Or(r.Specifier, "*"), a.command)
	case excepting:
		return false, a.unknown != ""
	case a.command != nil && ofCommands:
		return barsCommand(r.Specifier, a.command)
	case a.command != nil:
		return false, false
	case a.use.Name == access.Bash && ofCommands:
		return matchCommand(r.Specifier, strings.TrimSpace(a.use.Text("command"))), a.unknown != ""
	case r.IsAboutFiles() && a.use.Name == access.Bash:
		return false, a.unknown != ""
	case r.IsAboutFiles():
		applies := r.Names(a.use.Name) || r.Tool == access.Read && access.WritesFiles(a.use.Name)
		return applies && a.file != nil && j.Covers(r, kind, *a.file), applies && a.file == nil && r.Names(a.use.Name)
	case a.use.Input == nil: // a rule against a whole file tool does not reach scripts
		return false, false
	}
	// An edit shows parts of its file, so a rule against all reading applies to it too.
	return matchesUse(r, a.use) || barsAllReading(r) && a.use.Name == access.Edit, false
}

// allows reports whether one of the rules vouches for an act of a use.
func (j *judge) allows(rules []access.Rule, a act, whole dialect.Use) bool {
	return slices.ContainsFunc(rules, func(r access.Rule) bool {
		switch {
		case matchesUse(r, whole), r.Tool == access.Bash && whole.Name == access.Bash && r.Specifier == strings.TrimSpace(whole.Text("command")):
			return true
		case a.command != nil:
			return r.Tool == access.Bash && allowsCommand(r.Specifier, a.command)
		case a.file != nil:
			return r.Names(a.use.Name) && (!r.Scoped() || j.Covers(r, access.Allow, *a.file))
		}
		return false
	})
}

// isFree reports whether a file is open to reading, or to writing where edits are accepted.
func (j *judge) isFree(f access.File, writing bool) bool {
	config := j.policy
	switch {
	case j.within(f, config.Own...):
		return true
	case writing && j.protected(f):
		return false
	}
	return j.within(f, j.Root) || j.within(f, config.Dirs...) || !writing && (j.within(f, config.Readable...) || config.saved(f.Named))
}

// harmless reports whether an act only reads in the project, or stays within the session.
func (j *judge) harmless(a act) bool {
	switch name := a.use.Name; {
	case a.command != nil:
		return a.reads
	case a.file != nil:
		return access.ReadsFiles(name) && j.isFree(*a.file, false)
	default:
		return a.use.Harmless || slices.Contains([]string{"tool_search", "executor_skills", "list_mcp_resources", "list_mcp_resource_templates"}, name)
	}
}

// allowed decides an act that no rule bars.
func (j *judge) allowed(a act, whole dialect.Use, vouched bool) Verdict {
	harmless := j.harmless(a)
	writes := access.WritesFiles(a.use.Name)
	for _, agent := range j.agents {
		shares := whole.Name == access.Bash && harmless && slices.ContainsFunc(agent.Allowed, func(r access.Rule) bool {
			return r.Tool == access.Read && !r.Scoped()
		})
		if !shares && !servesMCP(whole.Name) && !j.allows(agent.Allowed, a, whole) {
			return Verdict{Kind: access.Deny, Reason: "it is not among the tools of " + agent.Owner}
		}
	}
	if v := j.planned(whole, harmless); v.Kind != access.Undecided {
		return v
	}
	granted, restrictedBy := false, ""
	for _, command := range j.commands {
		if command.Allowed != nil && len(command.Allowed) == 0 {
			return Verdict{Kind: access.Deny, Reason: command.Owner + " allows no tools"}
		} else if command.Allowed != nil {
			granted = granted || j.allows(command.Allowed, a, whole)
			restrictedBy = command.Owner
		}
	}
	asked := Verdict{Kind: access.Ask, Reason: "no rule allows it"}
	if a.unknown != "" {
		asked.Reason = "no rule can allow it: " + a.unknown
	}
	base := stricter(j.policy.Base(), j.policy.mode)
	switch {
	case harmless:
	case restrictedBy != "" && !granted && !servesMCP(whole.Name):
		return Verdict{Kind: access.Ask, Reason: "it is not among the allowed-tools of " + restrictedBy}
	case base == access.Open:
	case writes && a.file != nil && j.protected(*a.file) && !j.isFree(*a.file, true):
		return Verdict{Kind: access.Ask, Reason: "other programs take code or rules from that file"}
	case granted, vouched, j.allows(j.rules.Allow, a, whole):
	case a.use.Name == access.Agent, a.use.Name == access.Skill && !j.policy.Grants(a.use.Text("skill")): // their own calls are judged
	case base == access.AcceptEdits && (a.edits || writes && a.file != nil && j.isFree(*a.file, true)):
	default:
		asked.suggested = j.suggest(a)
		return asked
	}
	return Verdict{Kind: access.Allow}
}

// planned refuses what plan mode does not let happen, and asks where that cannot be told.
func (j *judge) planned(whole dialect.Use, harmless bool) Verdict {
	if j.mode != access.Plan || harmless || j.confined && whole.Name == access.Bash {
		return Verdict{}
	}
	_, _, readOnly, _ := j.policy.MCP(whole.Own)
	switch name := whole.Name; {
	case name == access.Bash:
		return Verdict{
			Kind:   access.Deny,
			Reason: "plan mode has no read-only sandbox here, and so runs only plain commands that read in the project, such as ls, cat, grep and git log",
		}
	case access.WritesFiles(name), name == access.Agent && whole.Text("worktree") == "true":
		return Verdict{Kind: access.Deny, Reason: "nothing may be changed in plan mode"}
	case readOnly, access.ReadsFiles(name), slices.Contains([]string{access.WebFetch, access.WebSearch, access.Agent, access.Skill, "read_mcp_resource"}, name):
		return Verdict{}
	}
	return Verdict{Kind: access.Ask, Reason: "it may change something, and this is plan mode", firm: true}
}

// suggest returns a rule that would allow an act from now on, if there is a narrow one.
func (j *judge) suggest(a act) []string {
	specifier := ""
	switch name := a.use.Name; {
	case a.command != nil:
		specifier = suggestFor(a.command)
	case a.unknown != "":
	case a.file != nil && access.WritesFiles(name) && j.within(*a.file, j.Root):
		return []string{"Edit(/**)"}
	case a.file != nil && !strings.ContainsAny(a.file.Real, `*?[{\`):
		return []string{map[bool]string{true: access.Edit, false: access.Read}[access.WritesFiles(name)] + "(/" + a.file.Real + ")"}
	case a.file != nil:
	case name == access.WebFetch:
		specifier = "domain:" + hostOf(a.use.Text("url"))
	case name == access.Skill:
		specifier = a.use.Text("skill")
	default:
		return []string{name}
	}
	if specifier == "" || a.command == nil && strings.Contains(specifier, "*") {
		return nil
	}
	return []string{a.use.Name + "(" + specifier + ")"}
}

// Matches reports whether a rule applies to a use, or may.
func (p *Policy) Matches(ctx context.Context, box sandbox.Sandbox, r access.Rule, use dialect.Use) bool {
	j := p.newJudge(ctx, box)
	j.needsFiles = false
	acts, _ := j.acts(use)
	return r.Names(append([]string{use.Name}, use.Aliases...)...) && slices.ContainsFunc(acts, func(a act) bool {
		surely, maybe := j.bars(r, access.Ask, a)
		return surely || maybe
	})
}
