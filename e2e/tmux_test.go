//go:build linux

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	. "github.com/pith/pith/internal/testkit"
)

// screen is a real tmux with a shell in it.
type screen struct {
	*world
	socket string
}

// shell starts tmux, and waits for the shell's prompt.
func (w *world) shell(width, height int) *screen {
	w.t.Helper()
	out, err := exec.Command("tmux", "-V").Output()
	if err == nil && string(out) < "tmux 3.6" {
		err = fmt.Errorf("%s turns tabs into spaces", strings.TrimSpace(string(out)))
	}
	Need(w.t, "tmux 3.6 or later", err)
	w.env = append(w.env, "LANG=C.UTF-8", "PS1=shell>", "PATH="+filepath.Dir(binary)+":"+os.Getenv("PATH"))
	// A socket's path must be short.
	dir, err := os.MkdirTemp("", "tmux")
	NoError(w.t, err)
	s := &screen{w, filepath.Join(dir, "s")}
	w.t.Cleanup(func() {
		_ = exec.Command("tmux", "-S", s.socket, "kill-server").Run()
		// pith stores its last message as it ends, which would race the removal of its home.
		for end := time.Now().Add(patience); time.Now().Before(end) && w.hasProcesses(); {
			time.Sleep(10 * time.Millisecond)
		}
		_ = os.RemoveAll(dir)
	})
	s.tmux("-f", "/dev/null", "set", "-g", "status", "off", ";", "set", "-g", "history-limit", "10000", ";",
		"new-session", "-d", "-x", strconv.Itoa(width), "-y", strconv.Itoa(height), "env", "PS1=shell>", "HISTFILE=", "bash", "--norc")
	s.shows("shell>")
	return s
}

// hasProcesses reports whether any process still works in the project.
func (w *world) hasProcesses() bool {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	return slices.ContainsFunc(links, func(link string) bool {
		dir, _ := os.Readlink(link)
		return dir == w.dir
	})
}

// terminal starts pith in tmux, and waits until it has a model.
func (w *world) terminal(width, height int, args ...string) *screen {
	w.t.Helper()
	s := w.shell(width, height)
	s.enter(strings.Join(append([]string{"pith"}, args...), " "))
	s.shows("❯", "m1")
	return s
}

func (s *screen) tmux(args ...string) string {
	s.t.Helper()
	return s.succeed(s.command("tmux", append([]string{"-u", "-S", s.socket}, args...)...)).stdout
}

// press sends keys by their names in tmux. The pause keeps them from running
// together, as a paste or an escape sequence does.
func (s *screen) press(keys ...string) {
	s.t.Helper()
	for _, key := range keys {
		s.tmux("send-keys", key)
		pause := 40 * time.Millisecond
		if key == "Escape" {
			pause = 150 * time.Millisecond
		}
		time.Sleep(pause)
	}
}

func (s *screen) typeIn(text string) { s.tmux("send-keys", "-l", "--", text) }

func (s *screen) enter(text string) {
	s.t.Helper()
	s.typeIn(text)
	s.press("Enter")
}

// paste pastes text, marked as such or not.
func (s *screen) paste(text string, bracketed bool) {
	s.tmux("set-buffer", "--", text)
	if bracketed {
		s.tmux("paste-buffer", "-p")
	} else {
		s.tmux("paste-buffer")
	}
}

func (s *screen) resize(width, height int) {
	s.tmux("resize-window", "-x", strconv.Itoa(width), "-y", strconv.Itoa(height))
	time.Sleep(300 * time.Millisecond) // tmux passes a new size on only so often
}

// all returns the scrollback and the screen, as a copy with the mouse would.
func (s *screen) all() string { return s.tmux("capture-pane", "-J", "-p", "-S", "-") }

func (s *screen) property(name string) string {
	return strings.TrimSpace(s.tmux("display", "-p", "#{"+name+"}"))
}

func (s *screen) await(what string, holds func() bool) {
	s.t.Helper()
	for end := time.Now().Add(patience); !holds(); time.Sleep(15 * time.Millisecond) {
		if time.Now().After(end) {
			s.t.Fatalf("waited in vain for %s:\n%s", what, s.all())
		}
	}
}

// shows waits until all of these texts are there, and returns everything. A text with a line break
// must be there byte for byte. Any other may be broken at its spaces, as a notice is.
func (s *screen) shows(texts ...string) (all string) {
	s.t.Helper()
	s.await(fmt.Sprintf("%q", texts), func() bool {
		all = s.all()
		return !slices.ContainsFunc(texts, func(text string) bool {
			return !strings.Contains(all, text) && (strings.Contains(text, "\n") || !strings.Contains(unwrapped(all), text))
		})
	})
	return all
}

// unwrapped joins the lines of a screen, for finding a notice wherever it was broken.
func unwrapped(all string) string { return strings.Join(strings.Fields(all), " ") }

// clears waits until a text is gone, and returns everything.
func (s *screen) clears(text string) (all string) {
	s.t.Helper()
	s.await(fmt.Sprintf("%q to go", text), func() bool { all = s.all(); return !strings.Contains(all, text) })
	return all
}

// asks sends a prompt, and waits for the answer and the end of the run.
func (s *screen) asks(prompt, answer string) string {
	s.t.Helper()
	s.enter(prompt)
	s.shows(answer)
	return s.clears("esc stops")
}

// isRestored checks, at the shell's prompt, that the terminal is as pith found it.
func (s *screen) isRestored() {
	s.t.Helper()
	s.await("the shell", func() bool { return s.property("pane_current_command") == "bash" })
	s.enter(`[ "$(stty -g)" = "$(cat ../stty)" ] && echo re$((1))stored`)
	s.shows("re1stored")
	Equal(s.t, s.property("cursor_flag")+s.property("wrap_flag")+s.property("alternate_on")+s.property("pane_key_mode"), "110VT10x")
}

// comesToRest waits for more than a second in which none of pith's threads is given the processor.
func (s *screen) comesToRest() {
	s.t.Helper()
	shell := s.property("pane_pid")
	pid := strings.TrimSpace(ReadFile(s.t, "/proc/"+shell+"/task/"+shell+"/children"))
	schedules := func() (all string) {
		paths, _ := filepath.Glob("/proc/" + pid + "/task/*/schedstat")
		for _, path := range paths {
			all += ReadFile(s.t, path)
		}
		return all
	}
	s.await("pith to use no CPU", func() bool {
		before := schedules()
		time.Sleep(1100 * time.Millisecond)
		return before != "" && schedules() == before
	})
}
