package claude

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/permission/access"
)

// readHooks reads the value of "hooks". Owner names the skill or the agent that has them, if any.
func (r *reader) readHooks(events jsonfile.Value, from Origin, owner string) (all []Hook) {
	for event, groups := range events.Fields() {
		if !isHookEvent(event) {
			r.notef("%s: there is no hook event %s", events.Path(), event)
			continue
		}
		for _, group := range groups.Elements() {
			matcher := group.Get("matcher").Text()
			if err := checkMatcher(matcher); err != nil {
				r.notef("%s: the matcher %q matches everything, since it cannot be read: %v", events.Path(), matcher, err)
			}
			if isRuleAsMatcher(matcher) {
				r.notef(`%s: the matcher %q is tried only on a tool's name, so it misses these calls; `+
					`give the name as "matcher", and the rule as the hook's "if"`, events.Path(), matcher)
			}
			handlers := group.Get("hooks").Elements()
			// A handler that is written in the place of its group must not be lost for that.
			if !group.Get("command").IsNull() {
				handlers = append(handlers, group)
			}
			for _, handler := range handlers {
				all = append(all, r.readHook(handler, Hook{Event: event, Matcher: matcher}, from, owner))
			}
		}
	}
	return all
}

// requiredHookKeys has the key that a handler must have, by its type.
var requiredHookKeys = map[string]string{"command": "command", "http": "url", "prompt": "prompt"}

// readHook fills in h from one handler, and adds its grant.
func (r *reader) readHook(v jsonfile.Value, h Hook, from Origin, owner string) Hook {
	h.Source = v.Path()
	h.Type = cmp.Or(v.Get("type").Text(), "command")
	h.Timeout = seconds(v.Get("timeout"))
	h.Command = v.Get("command").Text()
	h.URL = v.Get("url").Text()
	h.Prompt = v.Get("prompt").Text()
	h.Model = v.Get("model").Text()
	h.Rewake = v.Get("asyncRewake").Bool()
	h.Once = v.Get("once").Bool() && owner != ""
	h.Async = v.Get("async").Bool() || h.Rewake
	h.AllowedEnv = v.Get("allowedEnvVars").Texts()
	if args := v.Get("args"); !args.IsNull() {
		h.Args = args.Texts()
	}
	key, needs := requiredHookKeys[h.Type]
	if needs && v.Get(key).Text() == "" {
		v.Failf("needs a %q", key)
	}
	h.Headers = map[string]string{}
	for name, value := range v.Get("headers").Fields() {
		h.Headers[name] = value.Text()
	}
	if text := v.Get("if").Text(); text != "" {
		h.If = r.readCondition(text, h.Source, from)
	}
	scripts := r.bindToOrigin(&h.Program, from, filepath.Join(from.Dir, "hooks"))
	action := h.Action()
	if len(h.Headers) > 0 {
		action += fmt.Sprintf(" with the headers %v and your variables %v", h.Headers, h.AllowedEnv)
	}
	kind := strings.TrimSpace(owner + " hook " + h.Event + " " + h.Matcher + " " + v.Get("if").Text())
	if h.Lacks() == "" {
		r.grant(from, kind, action, scripts)
	}
	return h
}

// readCondition reads the "if" of a hook in the file at path. It returns nil if that cannot be read.
func (r *reader) readCondition(text, path string, from Origin) *access.Rule {
	rule, err := access.ParseRule(text, access.Ask, r.Tools)
	if err != nil {
		r.notef("%s: a hook runs whatever the call, since its condition %q cannot be read: %v", path, text, err)
		return nil
	}
	rule.Root = from.Root
	if meant := access.Spelling(text, from.ruleOrigin(path)); meant != "" {
		r.notef("%s: a hook's condition %q matches only what it spells; did you mean %s?", path, text, meant)
	}
	return &rule
}
