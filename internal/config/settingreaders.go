package config

import (
	"math"
	"net/url"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/llm"
)

// ReadCount reads a number that Pi does not require to be whole, and rounds it up. One below zero is taken as zero.
func ReadCount(v jsonfile.Value) int {
	return int(min(max(math.Ceil(v.Number()), 0), math.MaxInt32))
}

func readMaxCompletions(v jsonfile.Value) int { return max(ReadCount(v), 1) }

func readThinkingLevel(v jsonfile.Value) llm.ThinkingLevel { return parseThinkingLevel(v, v.Text()) }

// parseThinkingLevel parses name, which is v's text or its key.
func parseThinkingLevel(v jsonfile.Value, name string) llm.ThinkingLevel {
	level, err := llm.ParseThinkingLevel(name)
	if err != nil {
		v.Failf("names an %v", err)
	}
	return level
}

func defaultModelThinkingLevels(s *Settings) { s.ModelThinkingLevels = map[string]llm.ThinkingLevel{} }

func readModelThinkingLevels(l *layer, v jsonfile.Value) {
	for model, level := range v.Fields() {
		l.settings.ModelThinkingLevels[model] = readThinkingLevel(level)
	}
}

func defaultThinkingBudgets(s *Settings) {
	s.ThinkingBudgets = map[llm.ThinkingLevel]int{
		llm.ThinkingMinimal: 1024,
		llm.ThinkingLow:     2048,
		llm.ThinkingMedium:  8192,
		llm.ThinkingHigh:    16384,
	}
}

func readThinkingBudgets(l *layer, v jsonfile.Value) {
	for name, budget := range v.Fields() {
		level := parseThinkingLevel(budget, name)
		l.settings.ThinkingBudgets[level] = ReadCount(budget)
	}
}

// readHTTPProxy takes host:port as an HTTP proxy, as HTTP_PROXY does.
func readHTTPProxy(v jsonfile.Value) string {
	proxy := strings.TrimSpace(v.Text())
	if proxy == "" {
		return ""
	}
	if !strings.Contains(proxy, "://") {
		proxy = "http://" + proxy
	}
	if u, err := url.Parse(proxy); err != nil || u.Hostname() == "" {
		v.Failf(`must be a URL such as "http://proxy.example:3128"`)
	}
	return proxy
}

// ReadBaseURL reads the address of a server, without a slash at its end.
// It does not quote a bad URL, which may hold a password.
func ReadBaseURL(v jsonfile.Value) string {
	text := strings.TrimRight(strings.TrimSpace(v.Text()), "/")
	if text == "" {
		return ""
	}
	u, err := url.Parse(text)
	isWeb := err == nil && (u.Scheme == "http" || u.Scheme == "https")
	if !isWeb || u.Hostname() == "" {
		v.Failf(`must be a URL that starts with http:// or https://, such as "http://127.0.0.1:8080/v1"`)
	}
	return text
}

func readSignIn(v jsonfile.Value) map[string]SignIn {
	clients := map[string]SignIn{}
	for provider, client := range v.Fields() {
		for name, field := range client.Fields() {
			if name != "clientId" && name != "server" && name != "scope" {
				field.Failf("is unknown: a sign-in has clientId, server and scope")
			}
		}
		clients[provider] = SignIn{
			ClientID: strings.TrimSpace(client.Get("clientId").Text()),
			Server:   ReadBaseURL(client.Get("server")),
			Scope:    client.Get("scope").Text(),
		}
	}
	return clients
}

func readModelAliases(v jsonfile.Value) map[string]string {
	aliases := map[string]string{}
	for alias, model := range v.Fields() {
		aliases[alias] = model.Text()
	}
	return aliases
}

func readMaxRetries(v jsonfile.Value) *int {
	if v.IsNull() {
		return nil
	}
	return new(ReadCount(v))
}

// readTokens takes 0 as 1, since zero stands for a size that is not set.
func readTokens(v jsonfile.Value) int { return max(v.Int(0), 1) }

func readTokenCountBase(v jsonfile.Value) int {
	base := v.Int(0)
	if base != 1000 && base != 1024 {
		v.Failf("must be 1000 or 1024")
	}
	return base
}

// readQuietStartup takes Pi's "header" as true.
func readQuietStartup(v jsonfile.Value) bool { return string(v.Raw()) == `"header"` || v.Bool() }

// readCacheWarming takes Pi's "streaming" as "off".
func readCacheWarming(v jsonfile.Value) string {
	if v.OneOf("off", "streaming", "idle") == "idle" {
		return "idle"
	}
	return "off"
}

func readHyperlinks(v jsonfile.Value) string {
	if v.IsText() {
		return v.OneOf("auto", "true", "false")
	}
	return strconv.FormatBool(v.Bool())
}

func readDefaultTools(l *layer, v jsonfile.Value) {
	l.settings.toolLists = append(l.settings.toolLists, v.Texts())
}

func readPermissions(l *layer, v jsonfile.Value) { l.permissions.Read(v, l.origin) }

func readSandbox(l *layer, v jsonfile.Value) { l.settings.Sandboxes.read(l.scope, v) }

func readSkillPaths(l *layer, v jsonfile.Value) { l.skills = readPathList(v) }

func readPromptPaths(l *layer, v jsonfile.Value) { l.prompts = readPathList(v) }

func readThemePaths(l *layer, v jsonfile.Value) { l.themes = readPathList(v) }

func readExtensionPaths(l *layer, v jsonfile.Value) { l.extensions = readPathList(v) }
