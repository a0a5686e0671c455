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
	endings := []string{"key", "token", "secret", "password", "authorization", "cookie", "_pat"}
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(strings.ToLower(name), ending) })
}

// withoutScheme takes the key out of a header's value, such as "Bearer KEY".
func withoutScheme(value string) string {
	if scheme, key, _ := strings.Cut(value, " "); slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(scheme)) {
		return key
	}
	return value
}

// outputs holds the last few secrets that each command has given: one that was renewed may still be valid.
type outputs struct {
	mu        sync.Mutex
	byCommand map[string][]string
}

var printed = outputs{byCommand: map[string][]string{}}

func (o *outputs) add(command, value string) {
	const kept = 4
	o.mu.Lock()
	defer o.mu.Unlock()
	if old, value := o.byCommand[command], withoutScheme(value); !slices.Contains(old, value) {
		o.byCommand[command] = append(old[max(len(old)-kept+1, 0):], value)
	}
}

func (o *outputs) all() (values []string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, some := range o.byCommand {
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
// and those that commands have printed. It runs no command, and passes over what it cannot read.
func (u *User) Secrets() []string {
	secrets := append(printed.all(), u.secretsIn(filepath.Join(u.Dir, mcpTokensFile))...)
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
		if !member.IsText() {
			secrets = append(secrets, u.secretsBelow(member)...)
		} else if text := member.Text(); !strings.HasPrefix(text, "!") && (namesASecret(name) || name == "access" || name == "refresh") {
			value, _ := interpolate(text, env)
			secrets = append(secrets, withoutScheme(value))
		}
	}
	return secrets
}
