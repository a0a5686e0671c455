package access

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/sandbox"
)

// These lists are in lower case.
var (
	publicExtensions = []string{".example", ".sample", ".template", ".dist", ".pub"}
	secretExtensions = []string{".env", ".pem", ".key", ".p12", ".pfx", ".jks", ".keystore", ".kdbx", ".ppk", ".tfstate", ".tfvars"}
	// A name with one of the secretStems is secret only with one of the dataExtensions.
	secretStems    = []string{"secrets", "credentials", "client_secret", "service-account"}
	dataExtensions = []string{"", ".json", ".yml", ".yaml", ".toml", ".ini", ".txt"}
	secretNames    = []string{
		".envrc", ".ssh", ".aws", ".gnupg", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd", ".git-credentials",
		"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519",
	}
)

// LooksSecret reports whether a file or folder of this name usually holds credentials.
func LooksSecret(name string) bool {
	name = strings.ToLower(name)
	extension := path.Ext(name)
	stem := strings.TrimSuffix(name, extension)
	switch {
	case slices.Contains(publicExtensions, extension):
		return false
	case slices.Contains(secretExtensions, extension):
		return true
	case slices.Contains(dataExtensions, extension) && slices.Contains(secretStems, stem):
		return true
	}
	return strings.HasPrefix(name, ".env.") || slices.Contains(secretNames, name)
}

// Unreadable returns a test for the paths of this machine that rules keep the model from
// reading, in a project whose working directory and root are there. It is not for concurrent use.
func (r Rules) Unreadable(host sandbox.Sandbox, root string) func(path string) bool {
	at := hostPlace(host, root)
	rules := slices.DeleteFunc(slices.Clone(r.Deny), func(r Rule) bool { return !r.IsAboutFiles() || !ReadsFiles(r.Tool) })
	return func(path string) bool {
		path = filepath.ToSlash(path)
		return slices.ContainsFunc(rules, func(r Rule) bool { return at.Covers(r, Deny, File{path, path}) })
	}
}
