package permission

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/feature/dialect"
	"github.com/pith/pith/sandbox"
)

// Verdict is what comes of a use.
type Verdict struct {
	Kind Kind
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
	rules  Rules
	mode   Mode
	// agents are the lists of the subagent and its parents, and commands those of the prompt.
	agents, commands []Limit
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
	j.needsFiles = j.mode != Open || len(j.agents)+len(j.commands) > 0 || slices.ContainsFunc(slices.Concat(j.rules.Deny, j.rules.Ask), Rule.isAboutFiles)
	return j
}

// idle reports whether all calls run.
func (j *judge) idle() bool { return !j.needsFiles && len(j.rules.Deny)+len(j.rules.Ask) == 0 }

// decide judges a use, which a hook may have allowed.
func (j *judge) decide(use dialect.Use, vouched bool) (v Verdict) {
	acts, unsure := j.acts(use)
	for _, a := range acts {
		v.merge(j.barred(a, Deny))
		v.merge(j.barred(a, Ask))
	}
	if v.Kind == Deny {
		return v
	}
	needed := slices.DeleteFunc(acts, func(a act) bool {
		return a.named && (a.file == nil || !writesFiles(a.use.Name) || !j.protected(*a.file))
	})
	if unsure != "" {
		needed = []act{{use: use, unknown: unsure}}
	}
	for _, a := range needed {
		v.merge(j.allowed(a, use, vouched))
	}
	if v.Kind == Ask && (j.mode == DontAsk || j.mode == Plan && j.policy.Base() == DontAsk) {
		v.Kind = Deny
		v.Reason = v.Reason + ", and the mode dontAsk refuses what would be asked"
	}
	v.Kind = max(v.Kind, Allow)
	return v
}

// barred applies the rules that deny, or those that ask. Where one may apply, the user is asked.
func (j *judge) barred(a act, kind Kind) (v Verdict) {
	for _, r := range *j.rules.List(kind) {
		surely, maybe := j.bars(r, kind, a)
		switch {
		case surely:
			reason := r.String() + " denies it"
			if kind == Ask {
				reason = r.String() + " asks about it"
			}
			if a.detail != "" {
				reason += ", since " + plain.Visible(a.detail)
			}
			return Verdict{Kind: kind, Reason: reason, firm: true, ofFile: a.file != nil && readsFiles(r.tool)}
		case maybe && a.unknown != "":
			v = Verdict{Kind: Ask, Reason: r.String() + " may apply: " + a.unknown, firm: true}
		case maybe:
			v = Verdict{
				Kind:   Ask,
				Reason: r.String() + " may apply, depending on what the arguments expand to",
				firm:   true,
			}
		}
	}
	return v
}

func (j *judge) bars(r Rule, kind Kind, a act) (surely, maybe bool) {
	_, _, ofParameter := r.parameter()
	ofCommands := r.tool == dialect.Bash && r.Scoped() && !ofParameter
	switch excepting := r.Except != nil && r.tool == dialect.Bash && a.use.Name == dialect.Bash; {
	case j.allows(r.Except, act{use: dialect.Use{Name: r.tool}, command: a.command, file: a.file}, dialect.Use{}):
		return false, false
	case excepting && a.command != nil:
		return barsCommand(cmp.Or(r.specifier, "*"), a.command)
	case excepting:
		return false, a.unknown != ""
	case a.command != nil && ofCommands:
		return barsCommand(r.specifier, a.command)
	case a.command != nil:
		return false, false
	case a.use.Name == dialect.Bash && ofCommands:
		return matchCommand(r.specifier, strings.TrimSpace(a.use.Text("command"))), a.unknown != ""
	case r.isAboutFiles() && a.use.Name == dialect.Bash:
		return false, a.unknown != ""
	case r.isAboutFiles():
		applies := r.Names(a.use.Name) || r.tool == dialect.Read && writesFiles(a.use.Name)
		return applies && a.file != nil && j.covers(r, kind, *a.file), applies && a.file == nil && r.Names(a.use.Name)
	case a.use.Input == nil: // a rule against a whole file tool does not reach scripts
		return false, false
	}
	// An edit shows parts of its file, so a rule against all reading applies to it too.
	return r.matches(a.use) || r.barsAllReading() && a.use.Name == dialect.Edit, false
}

// allows reports whether one of the rules vouches for an act of a use.
func (j *judge) allows(rules []Rule, a act, whole dialect.Use) bool {
	return slices.ContainsFunc(rules, func(r Rule) bool {
		switch {
		case r.matches(whole), r.tool == dialect.Bash && whole.Name == dialect.Bash && r.specifier == strings.TrimSpace(whole.Text("command")):
			return true
		case a.command != nil:
			return r.tool == dialect.Bash && allowsCommand(r.specifier, a.command)
		case a.file != nil:
			return r.Names(a.use.Name) && (!r.Scoped() || j.covers(r, Allow, *a.file))
		}
		return false
	})
}

// isFree reports whether a file is open to reading, or to writing where edits are accepted.
func (j *judge) isFree(f file, writing bool) bool {
	config := j.policy
	switch {
	case j.within(f, config.Own...):
		return true
	case writing && j.protected(f):
		return false
	}
	return j.within(f, j.root) || j.within(f, config.Dirs...) || !writing && (j.within(f, config.Readable...) || config.saved(f.named))
}

// harmless reports whether an act only reads in the project, or stays within the session.
func (j *judge) harmless(a act) bool {
	switch name := a.use.Name; {
	case a.command != nil:
		return a.reads
	case a.file != nil:
		return readsFiles(name) && j.isFree(*a.file, false)
	default:
		return slices.Contains([]string{dialect.Todo, dialect.Question, dialect.TaskStop, "tool_search", "executor_skills", "list_mcp_resources", "list_mcp_resource_templates"}, name)
	}
}

// allowed decides an act that no rule bars.
func (j *judge) allowed(a act, whole dialect.Use, vouched bool) Verdict {
	harmless := j.harmless(a)
	writes := writesFiles(a.use.Name)
	for _, agent := range j.agents {
		shares := whole.Name == dialect.Bash && harmless && slices.ContainsFunc(agent.Allowed, func(r Rule) bool {
			return r.tool == dialect.Read && !r.Scoped()
		})
		if !shares && !servesMCP(whole.Name) && !j.allows(agent.Allowed, a, whole) {
			return Verdict{Kind: Deny, Reason: "it is not among the tools of " + agent.Owner}
		}
	}
	if v := j.planned(whole, harmless); v.Kind != Undecided {
		return v
	}
	granted, restrictedBy := false, ""
	for _, command := range j.commands {
		if command.Allowed != nil && len(command.Allowed) == 0 {
			return Verdict{Kind: Deny, Reason: command.Owner + " allows no tools"}
		} else if command.Allowed != nil {
			granted = granted || j.allows(command.Allowed, a, whole)
			restrictedBy = command.Owner
		}
	}
	asked := Verdict{Kind: Ask, Reason: "no rule allows it"}
	if a.unknown != "" {
		asked.Reason = "no rule can allow it: " + a.unknown
	}
	base := stricter(j.policy.Base(), j.policy.mode)
	switch {
	case harmless:
	case restrictedBy != "" && !granted && !servesMCP(whole.Name):
		return Verdict{Kind: Ask, Reason: "it is not among the allowed-tools of " + restrictedBy}
	case base == Open:
	case writes && a.file != nil && j.protected(*a.file) && !j.isFree(*a.file, true):
		return Verdict{Kind: Ask, Reason: "other programs take code or rules from that file"}
	case granted, vouched, j.allows(j.rules.Allow, a, whole):
	case a.use.Name == dialect.Agent, a.use.Name == dialect.Skill && !j.policy.Grants(a.use.Text("skill")): // their own calls are judged
	case base == AcceptEdits && (a.edits || writes && a.file != nil && j.isFree(*a.file, true)):
	default:
		asked.suggested = j.suggest(a)
		return asked
	}
	return Verdict{Kind: Allow}
}

// planned refuses what plan mode does not let happen, and asks where that cannot be told.
func (j *judge) planned(whole dialect.Use, harmless bool) Verdict {
	if j.mode != Plan || harmless || j.confined && whole.Name == dialect.Bash {
		return Verdict{}
	}
	_, _, readOnly, _ := j.policy.MCP(whole.Own)
	switch name := whole.Name; {
	case name == dialect.Bash:
		return Verdict{
			Kind:   Deny,
			Reason: "plan mode has no read-only sandbox here, and so runs only plain commands that read in the project, such as ls, cat, grep and git log",
		}
	case writesFiles(name), name == dialect.Agent && whole.Text("worktree") == "true":
		return Verdict{Kind: Deny, Reason: "nothing may be changed in plan mode"}
	case readOnly, readsFiles(name), slices.Contains([]string{dialect.WebFetch, dialect.WebSearch, dialect.Agent, dialect.Skill, "read_mcp_resource"}, name):
		return Verdict{}
	}
	return Verdict{Kind: Ask, Reason: "it may change something, and this is plan mode", firm: true}
}

// suggest returns a rule that would allow an act from now on, if there is a narrow one.
func (j *judge) suggest(a act) []string {
	specifier := ""
	switch name := a.use.Name; {
	case a.command != nil:
		specifier = suggestFor(a.command)
	case a.unknown != "":
	case a.file != nil && writesFiles(name) && j.within(*a.file, j.root):
		return []string{"Edit(/**)"}
	case a.file != nil && !strings.ContainsAny(a.file.real, `*?[{\`):
		return []string{map[bool]string{true: dialect.Edit, false: dialect.Read}[writesFiles(name)] + "(/" + a.file.real + ")"}
	case a.file != nil:
	case name == dialect.WebFetch:
		specifier = "domain:" + hostOf(a.use.Text("url"))
	case name == dialect.Skill:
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
func (p *Policy) Matches(ctx context.Context, box sandbox.Sandbox, r Rule, use dialect.Use) bool {
	j := p.newJudge(ctx, box)
	j.needsFiles = false
	acts, _ := j.acts(use)
	return r.Names(append([]string{use.Name}, use.Aliases...)...) && slices.ContainsFunc(acts, func(a act) bool {
		surely, maybe := j.bars(r, Ask, a)
		return surely || maybe
	})
}
