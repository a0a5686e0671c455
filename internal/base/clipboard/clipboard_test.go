//go:build unix

package clipboard

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// desktop returns a system whose only programs are these shell scripts, and a
// function that reads what they have saved in $copied.
func desktop(t *testing.T, goos, variables string, programs map[string]string) (system, func() string) {
	dir := t.TempDir()
	copied := filepath.Join(dir, "copied")
	for name, script := range programs {
		NoError(t, os.WriteFile(filepath.Join(dir, name), fmt.Appendf(nil, "#!/bin/sh\ncopied='%s'\n%s\n", copied, script), 0o700))
	}
	env := map[string]string{"PATH": dir}
	for name := range strings.FieldsSeq(variables) {
		env[name] = "set"
	}
	return system{goos, func(name string) string { return env[name] }}, func() string {
		data, _ := os.ReadFile(copied) // nothing was copied
		return string(data)
	}
}

func TestWrite(t *testing.T) {
	const save, fail, osc52 = `cat > "$copied"`, "exit 1", "\x1b]52;c;w6kK\a"
	for name, test := range map[string]struct {
		os, variables    string
		programs         map[string]string
		copied, sequence string
	}{
		"wayland first":   {"linux", "WAYLAND_DISPLAY DISPLAY", map[string]string{"wl-paste": "", "wl-copy": save, "xclip": ""}, "é\n", ""},
		"the next one":    {"linux", "DISPLAY", map[string]string{"xclip": fail, "xsel": save}, "é\n", ""},
		"macOS":           {"darwin", "", map[string]string{"pbpaste": "", "pbcopy": save}, "é\n", ""},
		"WSL":             {"linux", "WSL_INTEROP", map[string]string{"powershell.exe": save}, "w6kK", ""},
		"ssh":             {"linux", "DISPLAY SSH_TTY", map[string]string{"xclip": save}, "é\n", osc52},
		"no desktop":      {"linux", "", map[string]string{"xclip": save}, "", osc52},
		"a broken helper": {"linux", "DISPLAY", map[string]string{"xclip": fail}, "", osc52},
	} {
		t.Run(name, func(t *testing.T) {
			s, copied := desktop(t, test.os, test.variables, test.programs)
			sequence, err := s.write(t.Context(), "é\n")
			NoError(t, err)
			Equal(t, sequence, test.sequence)
			Equal(t, copied(), test.copied)
		})
	}
	s, _ := desktop(t, "linux", "DISPLAY", nil)
	_, err := s.write(t.Context(), strings.Repeat("x", maxOSC52+1))
	Equal(t, fmt.Sprint(err), "the text is too long to copy through the terminal: install xclip")
}

func TestRead(t *testing.T) {
	for name, test := range map[string]struct {
		os, variables, program, script string
		want                           string // text, image and error
	}{
		"text":           {"linux", "DISPLAY", "xclip", `case $5 in TARGETS) echo TARGETS UTF8_STRING;; UTF8_STRING) printf 'a\r\nb';; esac`, "a\nb||<nil>"},
		"an image first": {"linux", "WAYLAND_DISPLAY", "wl-paste", `case $3 in "") echo text/plain image/png;; image/png) printf PNG;; esac`, "|PNG|<nil>"},
		"empty":          {"linux", "WAYLAND_DISPLAY", "wl-paste", `echo Nothing is copied >&2; exit 1`, "||<nil>"},
		"failure":        {"linux", "DISPLAY", "xsel", `echo no display >&2; exit 1`, "||cannot read the clipboard: xsel: exit status 1: no display"},
		"none installed": {"linux", "WAYLAND_DISPLAY", "xclip", "", "||cannot read the clipboard: install wl-clipboard"},
		"macOS":          {"darwin", "", "pbpaste", "printf a", "a||<nil>"},
		"Windows":        {"windows", "", "powershell.exe", `printf 'image:UE5H\r\n'`, "|PNG|<nil>"},
	} {
		t.Run(name, func(t *testing.T) {
			s, _ := desktop(t, test.os, test.variables, map[string]string{test.program: test.script})
			text, image, err := s.read(t.Context())
			Equal(t, fmt.Sprintf("%s|%s|%v", text, image, err), test.want)
		})
	}
}

func TestNoProgramIsRunFromTheProject(t *testing.T) {
	s, _ := desktop(t, "linux", "DISPLAY", map[string]string{"xclip": ""})
	t.Chdir(filepath.Dir(s.env("PATH")))
	relative := filepath.Base(s.env("PATH"))
	Equal(t, system{"linux", func(string) string { return relative }}.find("xclip"), "")
}

func TestAHugeClipboardIsRefused(t *testing.T) {
	s, _ := desktop(t, "linux", "DISPLAY", map[string]string{"xsel": "head -c 70000000 /dev/zero"})
	_, _, err := s.read(t.Context())
	ErrorContains(t, err, "over 64 MB")
}
