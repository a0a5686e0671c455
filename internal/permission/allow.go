package permission

import (
	"slices"
	"strings"

	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/permission/dialect"
)

// allowed decides an act that no rule bars. Whole is the use of which the act is a part.
func (j *judge) allowed(a act, whole dialect.Use, vouched bool) Verdict {
	harmless := j.harmless(a)
	for _, agent := range j.agents {
		if !j.isAmongTools(agent, a, whole, harmless) {
			return denied("it is not among the tools of " + agent.Owner)
		}
	}
	if j.mode == access.Plan && !harmless {
		if v := j.planned(whole); v.Kind != access.Undecided {
			return v
		}
	}
	granted := false
	restrictedBy := ""
	for _, command := range j.commands {
		if command.Allowed == nil {
			continue
		}
		if len(command.Allowed) == 0 {
			return denied(command.Owner + " allows no tools")
		}
		granted = granted || j.allows(command.Allowed, a, whole)
		restrictedBy = command.Owner
	}
	if harmless {
		return Verdict{Kind: access.Allow}
	}
	if restrictedBy != "" && !granted && !servesMCP(whole.Name) {
		return Verdict{Kind: access.Ask, Reason: "it is not among the allowed-tools of " + restrictedBy}
	}
	return j.byMode(a, whole, granted || vouched)
}

// byMode decides an act by the rules that allow, and by the mode outside plan mode. Granted says that a command or a hook allows it.
func (j *judge) byMode(a act, whole dialect.Use, granted bool) Verdict {
	mode := stricter(j.policy.Base(), j.policy.mode)
	if mode == access.Open {
		return Verdict{Kind: access.Allow}
	}
	if a.writesFile() && j.protected(*a.file) && !j.isFree(*a.file, true) {
		return Verdict{Kind: access.Ask, Reason: "other programs take code or rules from that file"}
	}
	if granted || j.allows(j.rules.Allow, a, whole) || j.onlyDelegates(a.use) {
		return Verdict{Kind: access.Allow}
	}
	if mode == access.AcceptEdits && j.editsProject(a) {
		return Verdict{Kind: access.Allow}
	}
	reason := "no rule allows it"
	if a.unknown != "" {
		reason = "no rule can allow it: " + a.unknown
	}
	return Verdict{Kind: access.Ask, Reason: reason, suggested: j.suggest(a)}
}

// onlyDelegates reports whether a use does nothing but lead to calls that are judged in their turn.
func (j *judge) onlyDelegates(use dialect.Use) bool {
	if use.Name == access.Skill {
		return j.policy.Grants != nil && !j.policy.Grants(use.Text("skill"))
	}
	return use.Name == access.Agent
}

func (j *judge) editsProject(a act) bool {
	return a.edits || (a.writesFile() && j.isFree(*a.file, true))
}

// isAmongTools reports whether a subagent's list of tools has an act. An agent that may read any file may also run commands that only read.
func (j *judge) isAmongTools(agent access.Limit, a act, whole dialect.Use, harmless bool) bool {
	readsAnyFile := func(r access.Rule) bool { return r.Tool == access.Read && !r.Scoped() }
	if whole.Name == access.Bash && harmless && slices.ContainsFunc(agent.Allowed, readsAnyFile) {
		return true
	}
	return servesMCP(whole.Name) || j.allows(agent.Allowed, a, whole)
}

// allows reports whether one of the rules vouches for an act of a use.
func (j *judge) allows(rules []access.Rule, a act, whole dialect.Use) bool {
	return slices.ContainsFunc(rules, func(r access.Rule) bool {
		switch {
		case matchesUse(r, whole), spellsScript(r, whole):
			return true
		case a.command != nil:
			return r.Tool == access.Bash && allowsCommand(r.Specifier, a.command)
		case a.file != nil:
			return r.Names(a.use.Name) && (!r.Scoped() || j.Covers(r, access.Allow, *a.file))
		}
		return false
	})
}

// spellsScript reports whether a rule has the whole of a script, letter for letter.
func spellsScript(r access.Rule, use dialect.Use) bool {
	return r.Tool == access.Bash && use.Name == access.Bash && r.Specifier == strings.TrimSpace(use.Text("command"))
}

// isFree reports whether a file is open to reading, or to writing where edits are accepted.
func (j *judge) isFree(f access.File, writing bool) bool {
	switch {
	case j.within(f, j.policy.Own...):
		return true
	case writing && j.protected(f):
		return false
	case j.within(f, j.Root), j.within(f, j.policy.Dirs...):
		return true
	case writing:
		return false
	}
	return j.within(f, j.policy.Readable...) || j.policy.isSavedOutput(f.Named)
}

// harmless reports whether an act only reads in the project, or stays within the session.
func (j *judge) harmless(a act) bool {
	switch {
	case a.command != nil:
		return a.reads
	case a.file != nil:
		return access.ReadsFiles(a.use.Name) && j.isFree(*a.file, false)
	}
	return a.use.Harmless || listsMCP(a.use.Name)
}

// planned refuses what plan mode does not let happen, and asks where that cannot be told.
func (j *judge) planned(whole dialect.Use) Verdict {
	name := whole.Name
	switch {
	case name == access.Bash && j.confined:
		return Verdict{}
	case name == access.Bash:
		return denied("plan mode has no read-only sandbox here, and so runs only plain commands that read in the project, such as ls, cat, grep and git log")
	case access.WritesFiles(name), name == access.Agent && whole.Text("worktree") == "true":
		return denied("nothing may be changed in plan mode")
	case whole.ReadOnly, access.ReadsFiles(name):
		return Verdict{}
	case name == access.WebFetch, name == access.WebSearch, name == access.Agent, name == access.Skill:
		return Verdict{}
	}
	return Verdict{Kind: access.Ask, Reason: "it may change something, and this is plan mode", firm: true}
}

// suggest returns a rule that would allow an act from now on, if there is a narrow one.
func (j *judge) suggest(a act) []string {
	switch {
	case a.command != nil:
		return scopedRule(a.use.Name, suggestFor(a.command))
	case a.unknown != "":
		return nil
	case a.file != nil:
		return j.suggestForFile(*a.file, a.writesFile())
	}
	var specifier string
	switch a.use.Name {
	case access.WebFetch:
		specifier = "domain:" + hostOf(a.use.Text("url"))
	case access.Skill:
		specifier = a.use.Text("skill")
	default:
		return []string{a.use.Name}
	}
	if strings.Contains(specifier, "*") {
		return nil // The rule would take it for a pattern.
	}
	return scopedRule(a.use.Name, specifier)
}

func (j *judge) suggestForFile(f access.File, writing bool) []string {
	switch {
	case writing && j.within(f, j.Root):
		return scopedRule(access.Edit, "/**")
	case strings.ContainsAny(f.Real, `*?[{\`):
		return nil // The rule would take it for a pattern.
	case writing:
		return scopedRule(access.Edit, "/"+f.Real)
	}
	return scopedRule(access.Read, "/"+f.Real)
}

// scopedRule returns a list with one rule, or nil if there is no specifier.
func scopedRule(tool, specifier string) []string {
	if specifier == "" {
		return nil
	}
	return []string{tool + "(" + specifier + ")"}
}
