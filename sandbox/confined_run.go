package sandbox

import (
	"context"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith/internal/base/bounded"
)

const (
	// maxNotes bounds what is added to one command's output.
	maxNotes = 10
	// endingSize is how much of the end of an output is searched for refusals.
	endingSize = 16 << 10
)

// Run adds a line to the command's errors for each rule that it met.
func (c *confined) Run(ctx context.Context, command Command) (exitCode int, err error) {
	output := &bounded.Tail{Max: endingSize}
	watched := command
	watched.Stdout = tee(output, command.Stdout)
	watched.Stderr = watched.Stdout
	if !sameWriter(command.Stdout, command.Stderr) {
		watched.Stderr = tee(output, command.Stderr)
	}
	err = c.with(ctx, newUse(command.Background), func(box Sandbox) (err error) {
		if c.notify != nil {
			running, ended := context.WithCancel(ctx)
			defer ended()
			go c.explainSlowness(running)
		}
		exitCode, err = box.Run(ctx, watched)
		return err
	})
	if command.Stderr == nil {
		return exitCode, err
	}
	ending := output.String()
	text := ""
	explained := c.guard.Explain(ending, exitCode != 0)
	if exitCode != 0 {
		for _, note := range c.guard.ExplainHome(command.Script, ending) {
			c.tellUserOnce("A command failed, and " + note + ".")
			if !slices.Contains(explained, note) {
				explained = append(explained, note)
			}
		}
	}
	for _, note := range append(explained, c.notes.take()...) {
		text += "[pith] " + note + "\n"
	}
	if text != "" {
		if ending != "" && !strings.HasSuffix(ending, "\n") {
			text = "\n" + text
		}
		_, _ = io.WriteString(command.Stderr, text) // The command's result matters more.
	}
	return exitCode, err
}

// tellUserOnce is for a refusal that only the user can lift, who may not see the command's output.
func (c *confined) tellUserOnce(notice string) {
	if _, told := c.told.LoadOrStore(notice, true); !told && c.notify != nil {
		c.notify(notice)
	}
}

func tee(kept *bounded.Tail, w io.Writer) io.Writer {
	if w == nil {
		return kept
	}
	return io.MultiWriter(kept, w)
}

// notes wait for the next command that ends, by which they reach the model.
type notes struct {
	mu   sync.Mutex
	list []string
}

func (n *notes) add(note string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.list) < maxNotes && !slices.Contains(n.list, note) {
		n.list = append(n.list, note)
	}
}

func (n *notes) take() (list []string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	list = n.list
	n.list = nil
	return list
}
