package permission

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/permission/dialect"
)

// matchesUse reports whether a rule applies to a use. A rule with a pattern of commands or files never does.
func matchesUse(r access.Rule, use dialect.Use) bool {
	if !r.Names(use.AllNames()...) {
		return false
	}
	if name, value, ok := r.Parameter(); ok {
		return use.Input.Get(name) != nil && access.MatchStars(value, use.Text(name))
	}
	switch {
	case !r.Scoped():
		return true
	case use.Name == access.WebFetch:
		return matchHost(strings.TrimPrefix(r.Specifier, "domain:"), hostOf(use.Text("url")))
	case use.Name == access.Agent:
		agent := cmp.Or(use.Text("subagent_type"), "general-purpose")
		return access.MatchStars(strings.ToLower(r.Specifier), strings.ToLower(agent))
	case use.Name == access.Skill:
		pattern := strings.TrimPrefix(r.Specifier, "/")
		name := strings.TrimPrefix(use.Text("skill"), "/")
		return access.MatchStars(pattern, name) || matchCommand(pattern, strings.TrimSpace(name+" "+use.Text("args")))
	}
	return false
}

// matchCommand takes a final " *" or ":*" for any further arguments, or none.
func matchCommand(pattern, text string) bool {
	if stem, open := stemOf(pattern); open {
		return access.MatchStars(stem, text) || access.MatchStars(stem+" *", text)
	}
	return access.MatchStars(pattern, text)
}

// stemOf returns a pattern without its final " *" or ":*", and whether it had one.
func stemOf(pattern string) (stem string, open bool) {
	stem, open = strings.CutSuffix(pattern, ":*")
	if !open {
		stem, open = strings.CutSuffix(pattern, " *")
	}
	return stem, open
}

func hostOf(address string) string {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil {
		return ""
	}
	return strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
}

func matchHost(pattern, host string) bool {
	pattern = strings.TrimSuffix(strings.ToLower(strings.TrimSpace(pattern)), ".")
	pattern, subdomains := strings.CutPrefix(pattern, "*.")
	wanted := strings.Split(pattern, ".")
	labels := strings.Split(host, ".")
	if subdomains {
		if len(labels) <= len(wanted) {
			return false
		}
		labels = labels[len(labels)-len(wanted):]
	}
	return pattern == "*" || slices.EqualFunc(wanted, labels, access.MatchStars)
}

func barsAllReading(r access.Rule) bool {
	return r.Tool == access.Read && !r.Scoped() && r.Except == nil
}
