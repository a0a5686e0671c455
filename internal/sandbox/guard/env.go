package guard

import (
	"cmp"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
)

// environment returns the variables for commands. If two have the same name, only the later one is kept. Excludes is the path of a
// file with ignore patterns for git, or "".
func (g *Guard) environment(proxy, excludes string) []string {
	env := append(Passed(g.Env, portableVariables), "TMPDIR="+g.tempAt)
	for _, cache := range caches {
		env = append(env, cache.variable+"="+filepath.Join(g.cache, cache.folder))
	}
	// The keys that sign commits are out of reach.
	env = append(env, "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=commit.gpgsign", "GIT_CONFIG_VALUE_0=false", "npm_config_update_notifier=false")
	if excludes != "" {
		env = append(env, "GIT_CONFIG_COUNT=2", "GIT_CONFIG_KEY_1=core.excludesFile", "GIT_CONFIG_VALUE_1="+excludes)
	}
	if g.Kind == Container {
		env = slices.Concat(g.gitIdentity(), env, []string{"HOME=" + g.containerHome()})
	} else {
		env = append(env, Passed(g.Env, localVariables)...)
		env = append(env, "GOPROXY="+g.goProxy())
		// The record of which projects mise trusts is in the state folder that it no longer sees.
		env = append(env, "MISE_TRUSTED_CONFIG_PATHS="+cmp.Or(g.workTree(), g.dir))
		env = append(env, g.variables...)
	}
	if proxy != "" {
		for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"} {
			env = append(env, name+"=http://"+proxy)
		}
		env = append(env, "NO_PROXY=localhost,127.0.0.1,::1", "no_proxy=localhost,127.0.0.1,::1", "NODE_USE_ENV_PROXY=1")
	}
	env = append(env, Passed(g.Env, g.Variables)...)
	slices.Reverse(env)
	slices.SortStableFunc(env, func(a, b string) int { return cmp.Compare(nameOf(a), nameOf(b)) })
	return slices.CompactFunc(env, func(a, b string) bool { return nameOf(a) == nameOf(b) })
}

func nameOf(pair string) string {
	name, _, _ := strings.Cut(pair, "=")
	return name
}

// Passed returns the "NAME=value" pairs that the entries select. An entry "NAME" or "PREFIX*" selects among the host's variables,
// and an entry "NAME=value" stands for itself.
func Passed(host, entries []string) (env []string) {
	for _, entry := range entries {
		if strings.Contains(entry, "=") {
			env = append(env, entry)
			continue
		}
		prefix, open := strings.CutSuffix(entry, "*")
		for _, pair := range host {
			if nameOf(pair) == entry || open && strings.HasPrefix(nameOf(pair), prefix) {
				env = append(env, pair)
			}
		}
	}
	return env
}

// goProxy returns a GOPROXY that fills the private module cache from the user's, without the network.
func (g *Guard) goProxy() string {
	const usual = "https://proxy.golang.org,direct"
	downloads := resolve(filepath.Join(g.goModules(), "cache/download"))
	if !exists(downloads) || g.CheckRead(downloads) != nil {
		return usual
	}
	return (&url.URL{Scheme: "file", Path: downloads}).String() + "," + usual
}
