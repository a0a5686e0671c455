//go:build linux

package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	. "github.com/pith/pith/internal/testkit"
)

// pseudo is a program in a terminal that answers no query.
type pseudo struct {
	t      testing.TB
	cmd    *exec.Cmd
	master *os.File
}

func (w *world) inPseudoTerminal(program string, args ...string) *pseudo {
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR, 0)
	NoError(w.t, err)
	fd := int(master.Fd())
	NoError(w.t, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	NoError(w.t, unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 40, Col: 120}))
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	NoError(w.t, err)
	slave, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	NoError(w.t, err)
	defer slave.Close()
	cmd := w.command(program, args...)
	cmd.Stdin = slave
	cmd.Stdout = slave
	cmd.Stderr = slave
	cmd.Env = append([]string{"TERM=xterm-256color"}, w.env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	NoError(w.t, cmd.Start())
	return &pseudo{w.t, cmd, master}
}

func (p *pseudo) until(text string) {
	for seen, buffer := []byte{}, make([]byte, 64<<10); !bytes.Contains(seen, []byte(text)); {
		n, err := p.master.Read(buffer)
		NoError(p.t, err)
		seen = append(seen[max(len(seen)-len(text), 0):], buffer[:n]...)
	}
}

func (p *pseudo) kill() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
	_ = p.master.Close()
}

// cpu returns the time for which all of the process's threads have run.
func (p *pseudo) cpu() (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", p.cmd.Process.Pid))
	for _, thread := range threads {
		ns, err := strconv.Atoi(strings.Fields(ReadFile(p.t, thread))[0])
		NoError(p.t, err)
		total += time.Duration(ns)
	}
	return total
}

// timeTo reports how long a new process takes to show a text.
func timeTo(b *testing.B, text string, start func() *pseudo) {
	var total time.Duration
	for b.Loop() {
		began := time.Now()
		p := start()
		p.until(text)
		total += time.Since(began)
		p.kill()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(total.Seconds()*1000/float64(b.N), "ms")
}

func BenchmarkResumePickerWith1000Sessions(b *testing.B) {
	w := newWorld(b)
	session := w.fixture("tools")
	_, entries, _ := strings.Cut(session, "\n")
	session += strings.Repeat(entries, 16)
	for i := range 1000 {
		w.write(fmt.Sprintf("~/.pith/sessions/%s/t_%d.jsonl", folderName(w.dir), i), session)
	}
	timeTo(b, "1/1000", func() *pseudo { return w.inPseudoTerminal(binary, "-r") })
}

func BenchmarkIdle(b *testing.B) {
	p := newWorld(b, Say("Done.")).inPseudoTerminal(binary, "hi")
	defer p.kill()
	p.until("Done.")
	time.Sleep(time.Second)
	before := p.cpu()
	for b.Loop() {
		time.Sleep(time.Second)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64((p.cpu()-before).Microseconds())/float64(b.N), "cpu-µs/s")
}
