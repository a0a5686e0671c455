package config

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/core/secret"
)

// isKeyName reports whether a field of the configuration is certain to hold a key, and not a host or a folder.
func isKeyName(name string) bool {
	endings := []string{"key", "token", "secret", "password", "auth", "authorization", "cookie", "_pat"}
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(strings.ToLower(name), ending) })
}

// secretsOf returns the strings to mask in the value of a field, a header or a variable.
func secretsOf(name, value string) []string {
	secrets := secret.InVariable(name, value)
	if isKeyName(name) {
		secrets = append(secrets, secret.AmongKeys([]string{value})...)
	}
	return secrets
}

// usedValues holds the secrets in the last few values from each source, since a value that was renewed may still be
// valid.
var usedValues = struct {
	sync.Mutex
	bySource map[string][]usedValue
}{bySource: map[string][]usedValue{}}

type usedValue struct {
	value   string
	secrets []string
}

// NoteUse adds the secrets in a value of this name to [User.Secrets].
func NoteUse(source, name, value string) {
	const maxPerSource = 4
	source += " " + name
	usedValues.Lock()
	defer usedValues.Unlock()
	values := usedValues.bySource[source]
	if slices.ContainsFunc(values, func(u usedValue) bool { return u.value == value }) {
		return
	}
	if len(values) == maxPerSource {
		values = values[1:]
	}
	usedValues.bySource[source] = append(values, usedValue{value: value, secrets: secretsOf(name, value)})
}

func usedSecrets() (secrets []string) {
	usedValues.Lock()
	defer usedValues.Unlock()
	for _, values := range usedValues.bySource {
		for _, value := range values {
			secrets = append(secrets, value.secrets...)
		}
	}
	return secrets
}

// keyFile is what a file says about secrets, as of when it was last read.
type keyFile struct {
	info    fs.FileInfo
	secrets []string
	// templates are keys that read a variable, and variables are the "env" objects. A template in
	// models.json may read a variable that an entry of auth.json sets.
	templates []string
	variables []map[string]string
}

// Secrets returns the strings to mask: the keys and tokens that the user's files have now, Pi's included, and those
// that have been used. It runs no command, and skips the files that it cannot read.
func (u *User) Secrets() []string {
	secrets := append(usedSecrets(), u.readKeyFile(filepath.Join(u.Dir, mcpTokensFile)).secrets...)
	var templates []string
	var variables []map[string]string
	for _, dir := range u.dirs() {
		auth := u.readKeyFile(filepath.Join(dir, authFile))
		models := u.readKeyFile(filepath.Join(dir, "models.json"))
		servers := u.readKeyFile(filepath.Join(dir, mcpFile))
		secrets = slices.Concat(secrets, auth.secrets, models.secrets, servers.secrets)
		templates = append(templates, models.templates...)
		variables = append(variables, auth.variables...)
	}
	for _, template := range templates {
		for _, set := range variables {
			value, _ := interpolate(template, u.envBeneath(set)) // It is empty if the variable is not set.
			secrets = append(secrets, secret.AmongKeys([]string{value})...)
		}
	}
	return secrets
}

// readKeyFile is called for each tool result, so it parses a file only when that has changed.
func (u *User) readKeyFile(path string) keyFile {
	info, err := os.Stat(path)
	if err != nil {
		return keyFile{}
	}
	cached, _ := u.keyFiles.Load(path)
	if last, ok := cached.(keyFile); ok && isUnchanged(last.info, info) {
		return last
	}
	parsed, err := jsonfile.Read(path)
	if err != nil {
		return keyFile{}
	}
	file := keyFile{info: info}
	u.collectSecrets(&file, parsed.Root())
	u.keyFiles.Store(path, file)
	return file
}

func (u *User) collectSecrets(file *keyFile, v jsonfile.Value) {
	if v.IsList() {
		for _, element := range v.Elements() {
			u.collectSecrets(file, element)
		}
	}
	if !v.IsObject() {
		return
	}
	variables := readVariables(v)
	if len(variables) > 0 {
		file.variables = append(file.variables, variables)
	}
	for name, member := range v.Fields() {
		switch {
		case name == "samplingParams" || name == "toolExposure": // These have names such as prompt_cache_key.
		case !member.IsText():
			u.collectSecrets(file, member)
		case !strings.HasPrefix(member.Text(), "!"):
			if name == "access" || name == "refresh" {
				name = "token"
			}
			value, _ := interpolate(member.Text(), u.envBeneath(variables))
			file.secrets = append(file.secrets, secretsOf(name, value)...)
			if isKeyName(name) && strings.Contains(member.Text(), "$") {
				file.templates = append(file.templates, member.Text())
			}
		}
	}
}

func isUnchanged(before, now fs.FileInfo) bool {
	return os.SameFile(before, now) && before.ModTime().Equal(now.ModTime()) && before.Size() == now.Size()
}
