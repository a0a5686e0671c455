package permission

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/pith/pith"
	engine "github.com/pith/pith/internal/permission"
	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/permission/dialect"
	"github.com/pith/pith/tool"
)

// writtenRule is a rule as the program gave it.
type writtenRule struct {
	kind access.Kind
	text string
}

// explain puts the rule before what is wrong with it.
func (r writtenRule) explain(err error) error {
	return fmt.Errorf("the %s rule %q: %w", r.kind, r.text, err)
}

func (o Options) writtenRules() (rules []writtenRule) {
	for _, text := range o.Deny {
		rules = append(rules, writtenRule{access.Deny, text})
	}
	for _, text := range o.Ask {
		rules = append(rules, writtenRule{access.Ask, text})
	}
	for _, text := range o.Allow {
		rules = append(rules, writtenRule{access.Allow, text})
	}
	return rules
}

func (o Options) mode() access.Mode { return access.Mode(cmp.Or(o.Mode, Bypass)) }

// knownTools returns the tools that rules may name. The session's come first, since one may have the name of a built-in tool.
func (o Options) knownTools(s *pith.Session) []tool.Tool {
	builtIn := []tool.Tool{
		tool.Bash(), tool.Read(tool.ReadOptions{}), tool.Edit(), tool.Write(), tool.Grep(), tool.Find(), tool.Ls(),
	}
	return slices.Concat(s.Loadout().Tools, o.Tools, builtIn)
}

// checkSyntax finds the faults that do not depend on the tools of extensions.
func (o Options) checkSyntax(s *pith.Session) error {
	var errs []error
	if !slices.Contains(access.Modes(), o.mode()) {
		errs = append(errs, fmt.Errorf("there is no mode %q; the modes are %v", o.Mode, access.Modes()))
	}
	names := access.NamesOf(o.knownTools(s))
	for _, written := range o.writtenRules() {
		if _, err := access.ParseRule(written.text, written.kind, names); err != nil {
			errs = append(errs, written.explain(err))
		}
	}
	return errors.Join(errs...)
}

// config reads the rules against the tools that the session has now. The result lacks the folders of the project.
func (o Options) config(s *pith.Session) (*engine.Config, error) {
	tools := o.knownTools(s)
	config := &engine.Config{Dialect: dialect.New(tools), Dirs: o.Dirs, SkipSecrets: true}
	origin := access.Origin{Root: s.Sandbox().Dir(), Elsewhere: true, Tools: config.Dialect.Names()}
	var errs []error
	for _, written := range o.writtenRules() {
		rule, err := access.ParseStrictly(written.text, written.kind, origin)
		if err == nil {
			err = checkNamesTool(rule, tools)
		}
		if err != nil {
			errs = append(errs, written.explain(err))
			continue
		}
		list := config.List(written.kind)
		*list = append(*list, rule)
	}
	return config, errors.Join(errs...)
}

func checkNamesTool(rule access.Rule, tools []tool.Tool) error {
	var names []string
	for _, t := range tools {
		names = append(names, t.Name)
	}
	if rule.Names(names...) {
		return nil
	}
	slices.Sort(names)
	return fmt.Errorf("it names none of the tools %v; list any other in permission.Options.Tools", slices.Compact(names))
}
