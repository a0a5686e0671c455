package children

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/link"
	"github.com/pith/pith/internal/base/words"
)

const (
	// Variable names the folder through which a child finds the pith that has started it.
	Variable = "PITH_PARENT"

	cardFile = "card.json"
	// maxSocketPath is the longest path of a socket that all systems take.
	maxSocketPath = 100
	// staleAfter is the age from which the folder of a pith that does not answer is removed.
	staleAfter = 24 * time.Hour
)

// card is what a child must know before it can make a call, or where it cannot wait for one.
type card struct {
	link.Address `json:",inline"`
	AgentDir     string `json:"agentDir"`
	PiDir        string `json:"piDir"`
	// TrustedDir is the session's directory, if that is trusted.
	TrustedDir string `json:"trustedDir"`
}

func readCard(dir string) (card, error) {
	var c card
	data, err := os.ReadFile(filepath.Join(dir, cardFile))
	if err == nil {
		err = jsonio.Unmarshal(data, &c)
	}
	return c, err
}

// folder belongs to one run of pith. It has the card, and the programs that stand in for Pi's.
// It is in the user's own folder, which sandboxed commands can neither read nor change.
type folder struct {
	dir, socket string
	// self is the program pith.
	self string
	// preload is the script that every Node process below the host runs first.
	preload string
}

func makeFolder(userDir, hostFolder string) (*folder, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	runs := filepath.Join(userDir, "node", "runs")
	if err := os.MkdirAll(runs, 0o700); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(runs, "")
	if err != nil {
		return nil, err
	}
	go removeStale(runs)
	f := &folder{dir: dir, self: self, socket: filepath.Join(dir, "socket"), preload: filepath.Join(hostFolder, "sdk", "preload.cjs")}
	if err := errors.Join(f.shortenSocket(), f.writePrograms()); err != nil {
		return nil, errors.Join(err, f.remove())
	}
	return f, nil
}

// shortenSocket moves the socket to a temporary folder if its path is too long.
func (f *folder) shortenSocket() error {
	for _, base := range []string{os.TempDir(), "/tmp"} {
		const added = len("/pith-0123456789/socket")
		if len(f.socket) <= maxSocketPath || len(base)+added > maxSocketPath {
			continue
		}
		dir, err := os.MkdirTemp(base, "pith-")
		if err != nil {
			return err
		}
		f.socket = filepath.Join(dir, "socket")
	}
	return nil
}

// writePrograms writes bin/pi, and cli.cjs, which extensions take for Pi's script. Both
// name this folder themselves, since a terminal multiplexer may start them without its variable.
func (f *folder) writePrograms() error {
	shell := fmt.Sprintf("#!/bin/sh\n%s=%s exec %s \"$@\"\n", Variable, words.Quote(f.dir), words.Quote(f.self))
	script := fmt.Sprintf("process.env.%s = %s;\nprocess.env.PITH_PROGRAM = %s;\nrequire(%s).becomePith();\n",
		Variable, jsonio.MustMarshal(f.dir), jsonio.MustMarshal(f.self), jsonio.MustMarshal(f.preload))
	return errors.Join(
		os.Mkdir(binOf(f.dir), 0o700),
		os.WriteFile(f.program(), []byte(shell), 0o700),
		os.WriteFile(filepath.Join(f.dir, "cli.cjs"), []byte(script), 0o600),
	)
}

func binOf(dir string) string { return filepath.Join(dir, "bin") }

func (f *folder) writeCard(c card) error {
	path := filepath.Join(f.dir, cardFile)
	if err := os.WriteFile(path+".new", jsonio.MustMarshal(c), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// variables returns environ with the variables that lead to this folder.
func (f *folder) variables(environ []string) []string {
	path := binOf(f.dir)
	if rest := valueIn(environ, "PATH"); rest != "" {
		path += string(os.PathListSeparator) + rest
	}
	options := valueIn(environ, "NODE_OPTIONS")
	if preload := "--require " + strconv.Quote(f.preload); !strings.Contains(options, preload) {
		options = strings.TrimSpace(preload + " " + options)
	}
	return append(slices.Clip(environ), Variable+"="+f.dir, "PITH_PROGRAM="+f.self, "PATH="+path, "NODE_OPTIONS="+options)
}

// valueIn returns the value of a variable. The last pair wins, as it does for a program.
func valueIn(environ []string, name string) string {
	for _, pair := range slices.Backward(environ) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

// program returns the path of the stand-in for pi.
func (f *folder) program() string { return filepath.Join(binOf(f.dir), "pi") }

func (f *folder) remove() error {
	return errors.Join(os.RemoveAll(filepath.Dir(f.socket)), os.RemoveAll(f.dir))
}

// removeStale removes the folders that are left of a pith that was killed.
func removeStale(runs string) {
	entries, _ := os.ReadDir(runs) // What stays does no harm.
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || time.Since(info.ModTime()) < staleAfter {
			continue
		}
		dir := filepath.Join(runs, entry.Name())
		c, _ := readCard(dir) // Without a card, the call fails.
		if err := c.Call(context.Background(), "leave", leaveParams{}, nil, nil); errors.Is(err, link.ErrGone) {
			_ = os.RemoveAll(dir)
		}
	}
}
