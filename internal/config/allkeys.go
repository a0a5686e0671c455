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

// printed holds the latest output of each command that gives a secret, by the command.
var printed sync.Map

// keyFile is a file's secrets, as of when it was last read.
type keyFile struct {
	info    fs.FileInfo
	secrets []string
}

// Secrets returns the keys and tokens that auth.json and models.json have now, Pi's included,
// and those that commands have printed. It runs no command, and passes over what it cannot read.
func (u *User) Secrets() []string {
	var secrets []string
	for _, dir := range u.dirs() {
		secrets = slices.Concat(secrets,
			u.secretsIn(filepath.Join(dir, authFile), "", "key", "access", "refresh"),
			u.secretsIn(filepath.Join(dir, "models.json"), "providers", "apiKey"))
	}
	secrets = append(secrets, u.secretsIn(filepath.Join(u.Dir, mcpTokensFile), "", "access", "refresh", "clientSecret")...)
	for _, value := range printed.Range {
		secrets = append(secrets, value.(string))
	}
	return secrets
}

// secretsIn returns these fields of the entries in a section of a file, or at its top.
// Each tool result asks, so the file is parsed only when it has changed.
func (u *User) secretsIn(path, section string, fields ...string) (secrets []string) {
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
	entries := f.Root()
	if section != "" {
		entries = entries.Get(section)
	}
	for _, entry := range entries.Fields() {
		for _, field := range fields {
			if text := entry.Get(field).Text(); !strings.HasPrefix(text, "!") {
				value, _ := interpolate(text, u.envBeneath(readVariables(entry)))
				secrets = append(secrets, value)
			}
		}
	}
	u.keyFiles.Store(path, keyFile{info, secrets})
	return secrets
}
