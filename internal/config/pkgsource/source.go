// Package pkgsource reads where one of Pi's packages comes from, and says where it is kept.
package pkgsource

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

// Kind says where a package comes from.
type Kind int

// The kinds of source.
const (
	Local Kind = iota
	FromNPM
	FromGit
)

// Source names a package.
type Source struct {
	Kind Kind
	// Name is the path, the name on npm, or the repository as HOST/PATH. Two sources with one Name are the same package.
	Name string
	// Version is what follows the @: a version or a range, or a git ref. It may be "".
	Version string
	// Text is the source as written, and URL the repository as git takes it.
	Text, URL string
}

// NPM returns the source for one version of a package.
func NPM(name, version string) Source {
	return Source{Kind: FromNPM, Name: name, Version: version, Text: "npm:" + name + "@" + version}
}

// Parse reads "npm:NAME[@VERSION]", "git:REPOSITORY[@REF]", a repository's URL, or a path.
func Parse(text string) (Source, error) {
	s := Source{Text: strings.TrimSpace(text)}
	spec, isNPM := strings.CutPrefix(s.Text, "npm:")
	switch {
	case s.Text == "":
		return s, errors.New("the source is empty; write npm:NAME, git:HOST/OWNER/NAME or a path")
	case isNPM:
		parts := regexp.MustCompile(`^((?:@\w[\w.-]*/)?\w[\w.-]*)(?:@([\w.+^~<>=*| -]+))?$`).FindStringSubmatch(spec)
		if parts == nil {
			return s, fmt.Errorf("%q is no package of npm; write npm:NAME or npm:NAME@VERSION", text)
		}
		s.Kind = FromNPM
		s.Name = parts[1]
		s.Version = parts[2]
	case strings.HasPrefix(s.Text, "git:"), strings.Contains(s.Text, "://"):
		return parseGit(s)
	default:
		s.Name = s.Text
	}
	return s, nil
}

func parseGit(s Source) (Source, error) {
	spec := s.Text
	if !strings.HasPrefix(spec, "git://") {
		spec = strings.TrimPrefix(spec, "git:")
	}
	errInvalid := fmt.Errorf("%q is no repository; write git:HOST/OWNER/NAME, with @REF if you like", s.Text)
	const pattern = `^((https?://|ssh://|git://|file://)?(\w[^@/\s]*@)?(\w[\w.-]*)?(?::\d+)?[/:]([^@#\s]+))(?:[@#](\w\S*))?$`
	groups := regexp.MustCompile(pattern).FindStringSubmatch(spec)
	if groups == nil {
		return s, errInvalid
	}
	address := groups[1]
	scheme := groups[2]
	user := groups[3]
	host := groups[4]
	repository := repositoryPath(groups[5])
	ref := groups[6]

	lacksHost := host == "" && scheme != "file://"
	leavesFolder := strings.Contains("/"+repository+"/", "/../")
	// With "::", git would run a remote helper.
	if lacksHost || leavesFolder || strings.Contains(address, "::") {
		return s, errInvalid
	}
	s.Kind = FromGit
	s.URL = address
	s.Version = ref
	s.Name = cmp.Or(host, "local") + "/" + repository
	if scheme == "" && user == "" {
		s.URL = "https://" + address
	}
	return s, nil
}

func repositoryPath(path string) string { return strings.TrimSuffix(strings.Trim(path, "/"), ".git") }

// Folder returns the folder, beneath pith's own, that holds an installed package and its dependencies.
func (s Source) Folder(agentDir string) string {
	digest := sha256.Sum256([]byte(s.Name + "\x00" + s.URL + "\x00" + s.Version))
	return filepath.Join(agentDir, "packages", fmt.Sprintf("%s-%.6x", path.Base(s.Name), digest))
}

// InstalledRoot returns the package's own folder in [Source.Folder].
func (s Source) InstalledRoot(agentDir string) string {
	if s.Kind == FromNPM {
		return filepath.Join(s.Folder(agentDir), "node_modules", s.Name)
	}
	return s.Folder(agentDir)
}
