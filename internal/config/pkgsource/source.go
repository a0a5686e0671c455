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
	parts := regexp.MustCompile(`^((https?://|ssh://|git://|file://)?(\w[^@/\s]*@)?(\w[\w.-]*)?(?::\d+)?[/:]([^@#\s]+))(?:[@#](\w\S*))?$`).FindStringSubmatch(spec)
	if parts == nil || parts[4] == "" && parts[2] != "file://" || strings.Contains("/"+repositoryPath(parts[5])+"/", "/../") || strings.Contains(parts[1], "::") {
		return s, fmt.Errorf("%q is no repository; write git:HOST/OWNER/NAME, with @REF if you like", s.Text)
	}
	s.Kind = FromGit
	s.URL = parts[1]
	s.Version = parts[6]
	s.Name = cmp.Or(parts[4], "local") + "/" + repositoryPath(parts[5])
	if parts[2]+parts[3] == "" {
		s.URL = "https://" + s.URL
	}
	return s, nil
}

func repositoryPath(path string) string { return strings.TrimSuffix(strings.Trim(path, "/"), ".git") }

// Folder returns the one, beneath pith's folder, that holds an installed package and what it depends on.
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
