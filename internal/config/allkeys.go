package config

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith/internal/config/jsonfile"
)

// namesASecret tells a key from what else is set in headers and variables, such as a host or a folder.
func namesASecret(name string) bool {
	endings := []string{"key", "token", "secret", "password", "auth", "authorization", "cookie", "_pat"}
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(strings.ToLower(name), ending) })
}

// withoutScheme takes the key out of a header's value, such as "Bearer KEY".
func withoutScheme(value string) string {
	if scheme, key, _ := strings.Cut(value, " "); slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(scheme)) {
		return key
	}
	return value
}

// used holds the last few secrets from each source: one that was renewed may still be valid.
var used = struct {
	sync.Mutex
	bySource map[string][]string
}{bySource: map[string][]string{}}

// NoteUse adds a value to [User.Secrets] if its name is that of a secret.
func NoteUse(source, name, value string) {
	const kept = 4
	if !namesASecret(name) {
		return
	}
	source, value = source+" "+name, withoutScheme(value)
	used.Lock()
	defer used.Unlock()
	if old := used.bySource[source]; !slices.Contains(old, value) {
		used.bySource[source] = append(old[max(len(old)-kept+1, 0):], value)
	}
}

func usedSecrets() (values []string) {
	used.Lock()
	defer used.Unlock()
	for _, some := range used.bySource {
		values = append(values, some...)
	}
	return values
}

// keyFile is a file's secrets, as of when it was last read.
type keyFile struct {
	info    fs.FileInfo
	secrets []string
}

// Secrets returns the keys and tokens that auth.json and models.json have now, Pi's included,
// and those that have been used. It runs no command, and passes over what it cannot read.
func (u *User) Secrets() []string {
	secrets := append(usedSecrets(), u.secretsIn(filepath.Join(u.Dir, mcpTokensFile))...)
	for _, dir := range u.dirs() {
		secrets = slices.Concat(secrets, u.secretsIn(filepath.Join(dir, authFile)), u.secretsIn(filepath.Join(dir, "models.json")))
	}
	return secrets
}

// secretsIn is asked for each tool result, so it parses a file only when that has changed.
func (u *User) secretsIn(path string) []string {
	info, err := os.Stat(path)
	if err != nil {
		return nil
	}
	known, _ := u.keyFiles.Load(path)
	if last, ok := known.(keyFile); ok && os.SameFile(last.info, info) && last.info.ModTime().Equal(info.ModTime()) && last.info.Size() == info.Size() {
		return last.secrets
	}
	f, err := jsonfile.Read(path)
	if err != nil {
		return nil
	}
	secrets := u.secretsBelow(f.Root())
	u.keyFiles.Store(path, keyFile{info, secrets})
	return secrets
}

func (u *User) secretsBelow(v jsonfile.Value) (secrets []string) {
	if v.IsList() {
		for _, element := range v.Elements() {
			secrets = append(secrets, u.secretsBelow(element)...)
		}
	}
	if !v.IsObject() {
		return secrets
	}
	env := u.envBeneath(readVariables(v))
	for name, member := range v.Fields() {
		if name == "samplingParams" { // such as prompt_cache_key
			continue
		}
		if !member.IsText() {
			secrets = append(secrets, u.secretsBelow(member)...)
		} else if text := member.Text(); !strings.HasPrefix(text, "!") && (namesASecret(name) || name == "access" || name == "refresh") {
			value, _ := interpolate(text, env)
			secrets = append(secrets, withoutScheme(value))
		}
	}
	return secrets
}
