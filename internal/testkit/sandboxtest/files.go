package sandboxtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/sandbox"
)

func (s suite) content(t *testing.T) {
	for _, data := range []string{string(noise(70 << 10)), "-n", "", "no newline", "\n\n", "\xef\xbb\xbfa\r\n", "%s \\0 \\c '\x001\x00"} {
		NoError(t, s.WriteFile(t.Context(), "content/new/file", []byte(data)))
		if s.read(t, "content/new/file") != data || Shell(t, s, "cat content/new/file") != data {
			t.Errorf("%.20q came back changed", data)
		}
	}
}

func (s suite) names(t *testing.T) {
	names := []string{" a  b ", "-rf", "$(touch x)", "*", "[a]", "it's", `"\n`, "line\nbreak\n", "é日本", "..dots", ".a", "~", "a=b", strings.Repeat("n", 255)}
	for _, name := range names {
		file := "names/" + name + "/" + name
		NoError(t, s.WriteFile(t.Context(), file, []byte(name)))
		Equal(t, s.read(t, file), name)
		resolved, err := s.Resolve(t.Context(), file)
		NoError(t, err)
		Equal(t, resolved, s.real(t)+"/"+file)
		Equal(t, s.list(t, "names/"+name), "- "+name+"|")
	}
	slices.Sort(names)
	Equal(t, s.list(t, "names"), "d "+strings.Join(names, "|d ")+"|")
}

func (s suite) real(t *testing.T) string {
	t.Helper()
	dir, err := s.Resolve(t.Context(), ".")
	NoError(t, err)
	return dir
}

func (s suite) list(t *testing.T, dir string) string {
	t.Helper()
	entries, err := s.ReadDir(t.Context(), dir)
	NoError(t, err)
	var list strings.Builder
	for _, entry := range entries {
		fmt.Fprintf(&list, "%.1s %s|", entry.Type(), entry.Name())
	}
	return list.String()
}

func (s suite) statAndList(t *testing.T) {
	Shell(t, s, `mkdir -p stat/empty; cd stat; printf 12345 >File; chmod 640 File; TZ=UTC0 touch -t 202001020304.05 File
		ln -s File link; ln -s nowhere dangling; ln -s empty folder; mkfifo pipe; chmod 1750 empty`)
	Equal(t, s.list(t, "stat"), "- File|L dangling|d empty|L folder|L link|p pipe|")
	Equal(t, s.list(t, s.Dir()+"/stat/folder"), "")
	info, err := s.Stat(t.Context(), "stat/link")
	NoError(t, err)
	Equal(t, fmt.Sprint(info.Name(), " ", info.Mode(), info.Size()), "link -rw-r----- 5")
	Equal(t, info.ModTime().UTC().Format(time.DateTime), "2020-01-02 03:04:05")
	info, err = s.Stat(t.Context(), "stat/folder")
	NoError(t, err)
	Equal(t, info.Mode(), fs.ModeDir|fs.ModeSticky|0o750)
	entries, err := s.ReadDir(t.Context(), "stat")
	NoError(t, err)
	info, err = entries[1].Info()
	NoError(t, err)
	Equal(t, info.Mode().Type(), fs.ModeSymlink)
}

func (s suite) resolve(t *testing.T) {
	Shell(t, s, `mkdir -p resolve/real/deep; cd resolve; ln -s real/deep link; ln -s link/../new dangling; ln -s "$PWD/link" absolute; ln -s loop loop`)
	for name, want := range map[string]string{
		"link":       "real/deep",
		"absolute/":  "real/deep",
		"link/a/b":   "real/deep/a/b",
		"dangling":   "real/new",
		"dangling/x": "real/new/x",
		"a/../b":     "b",
	} {
		if got, err := s.Resolve(t.Context(), "resolve/"+name); err != nil || got != s.real(t)+"/resolve/"+want {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
	_, err := s.Resolve(t.Context(), "resolve/loop")
	ErrorContains(t, err, "links")
	got, err := s.Resolve(t.Context(), "~/missing")
	NoError(t, err)
	Equal(t, got, path.Join(Shell(t, s, `cd -P "$HOME" && printf %s "$PWD"`), "missing"))
}

func (s suite) fileErrors(t *testing.T) {
	ctx := t.Context()
	Shell(t, s, "mkdir errors; cd errors; mkfifo pipe; ln -s nowhere dangling; echo old >locked; chmod 444 locked")
	for name, want := range map[string]error{
		"missing":       fs.ErrNotExist,
		"missing/below": fs.ErrNotExist,
		"dangling":      fs.ErrNotExist,
		"locked/below":  syscall.ENOTDIR,
	} {
		_, statErr := s.Stat(ctx, "errors/"+name)
		_, listErr := s.ReadDir(ctx, "errors/"+name)
		_, openErr := s.Open(ctx, "errors/"+name)
		for i, err := range []error{statErr, listErr, openErr} {
			if !errors.Is(err, want) {
				t.Errorf("%s, call %d: got %v", name, i, err)
			}
		}
	}
	for name, want := range map[string]string{
		"errors/pipe":    "not a regular file",
		"errors":         "is a folder",
		"errors/nul\x00": "invalid argument",
	} {
		_, err := s.Open(ctx, name)
		ErrorContains(t, err, want)
		ErrorContains(t, s.WriteFile(ctx, name, nil), want)
	}
	_, err := s.ReadDir(ctx, "errors/locked")
	ErrorContains(t, err, "not a directory")
	ErrorContains(t, s.WriteFile(ctx, "errors/locked/below", nil), "not a directory")
	if err := s.WriteFile(ctx, "errors/locked", nil); !errors.Is(err, fs.ErrPermission) {
		t.Errorf("a read-only file: got %v", err)
	}
	Equal(t, s.read(t, "errors/locked"), "old\n")
}

func (s suite) writeKeeps(t *testing.T) {
	Shell(t, s, "mkdir keeps; cd keeps; echo old text >script; chmod 751 script; ln -s script soft; echo old text >one; ln one two; ln -s x/y dangling")
	for _, name := range []string{"soft", "one", "dangling"} {
		NoError(t, s.WriteFile(t.Context(), "keeps/"+name, []byte(name+".")))
	}
	Equal(t, Shell(t, s, "cd keeps; cat script two x/y; ls -ln script | cut -c 1-10"), "soft.one.dangling.-rwxr-x--x\n")
	Equal(t, s.list(t, "keeps"), "L dangling|- one|- script|L soft|- two|d x|")
}

func (s suite) temporaryFile(t *testing.T) {
	// The bash tool writes on after a command was cancelled.
	ctx, cancel := context.WithCancel(t.Context())
	file, name, err := s.CreateTemp(ctx, "saved-*.log")
	cancel()
	NoError(t, err)
	if matches, _ := path.Match("saved-?*.log", path.Base(name)); !matches || !path.IsAbs(name) {
		t.Errorf("named %s", name)
	}
	data := []byte(strings.Repeat(rand.Text(), 12_000))
	for part := range slices.Chunk(data, 7000) {
		_, err := file.Write(part)
		NoError(t, err)
	}
	NoError(t, file.Close())
	Equal(t, s.read(t, name) == string(data), true)
	Equal(t, Shell(t, s, "ls -ln "+name+" | cut -c 1-10; rm "+name), "-rw-------\n")
	_, _, err = s.CreateTemp(t.Context(), "../*")
	ErrorContains(t, err, "separator")
}

// unreadFile checks that a reader who pauses or leaves holds up nobody else.
func (s suite) unreadFile(t *testing.T) {
	const size = 3_000_000
	Shell(t, s, fmt.Sprintf("head -c %d /dev/zero >large", size))
	paused, err := s.Open(t.Context(), "large")
	NoError(t, err)
	defer paused.Close()
	left, err := s.Open(t.Context(), "large")
	NoError(t, err)
	_, err = left.Read(make([]byte, 1))
	NoError(t, errors.Join(err, left.Close()))
	Equal(t, len(s.read(t, "large")), size)
	n, err := io.Copy(io.Discard, paused)
	NoError(t, err)
	Equal(t, n, size)
}

func (s suite) endedContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, resolveErr := s.Resolve(ctx, ".")
	_, statErr := s.Stat(ctx, ".")
	_, listErr := s.ReadDir(ctx, ".")
	_, openErr := s.Open(ctx, "never")
	_, runErr := s.Run(ctx, sandbox.Command{Script: ": >never"})
	for i, err := range []error{resolveErr, statErr, listErr, openErr, runErr, s.WriteFile(ctx, "never", nil)} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("call %d: got %v", i, err)
		}
	}
	Shell(t, s, "[ ! -e never ]")
}
