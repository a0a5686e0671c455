package localmodel

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/provider/server"
)

// command says how llama-server is started, apart from its address and its key.
type command struct {
	program Program
	flags   Flags
	args    []string
	environ []string
	// speed is the part of args that is there for drafting, or was tuned.
	speed []string
}

// command composes the server's command: pith's defaults, then the arguments
// for speed if they are wanted, and then the user's arguments and variables, which win.
func (r *Runner) command(ctx context.Context, m config.LocalModel, withSpeed bool) (command, error) {
	program, err := r.Program(ctx)
	if err := errors.Join(CheckFile(m.File), err); err != nil {
		return command{}, err
	}
	c := command{program: program, flags: r.Flags(ctx, program), environ: append(defaults(), r.Environ...)}
	if withSpeed {
		c.speed = c.flags.filterArgs(r.speedArgs(ctx, m, program, c.flags), m.Args, r.Environ)
	}
	c.args = slices.Concat([]string{"--model", m.File, "--alias", m.ID}, r.templateArgs(m, c.flags), c.speed, m.Args)
	// An interruption may have left the flags unread.
	return c, ctx.Err()
}

// argv returns the program with its arguments.
func (c command) argv() []string { return slices.Concat(c.program, c.args) }

// defaults are the weakest settings. They are variables, so that every argument and
// the user's own variables win, and so that a release which lacks one of them still starts.
func defaults() []string {
	ram := totalMemory()
	return []string{
		fmt.Sprint("LLAMA_ARG_CTX_SIZE=", minWindow),
		// Sessions take turns in one slot, so that each has the whole context window.
		"LLAMA_ARG_N_PARALLEL=1",
		"LLAMA_ARG_JINJA=1",
		// Older builds do not take this message from a request.
		"LLAMA_ARG_THINK_BUDGET_MESSAGE=" + server.ClosingMessage,
		fmt.Sprint("LLAMA_ARG_CACHE_RAM=", promptCacheSize(ram)>>20),
		fmt.Sprint("LLAMA_ARG_CTX_CHECKPOINTS=", checkpointCount(ram)),
	}
}

// filterArgs returns those of pith's chosen arguments that the build accepts and that neither a later choice nor the user sets. The
// others must be removed, because an argument beats a variable, and some flags add up if they are repeated.
func (f Flags) filterArgs(chosen, userArgs, environ []string) []string {
	var accepted []string
	for _, option := range splitOptions(chosen) {
		chosen = chosen[len(option):]
		if f.Has(option[0]) && !f.IsSet(option[0], slices.Concat(chosen, userArgs), environ) {
			accepted = append(accepted, option...)
		}
	}
	return accepted
}

// splitOptions groups arguments into flags, each with its values.
func splitOptions(args []string) [][]string {
	var options [][]string
	for _, arg := range args {
		if isFlagName(arg) || len(options) == 0 {
			options = append(options, nil)
		}
		last := len(options) - 1
		options[last] = append(options[last], arg)
	}
	return options
}

// isFlagName tells a flag from a value, which can be a negative number.
func isFlagName(arg string) bool {
	name := strings.TrimLeft(arg, "-")
	return name != arg && name != "" && name[0] >= 'A'
}

// IsSet reports whether arguments or variables set a flag, in any of its spellings.
func (f Flags) IsSet(name string, args, environ []string) bool {
	entry, found := f.find(name)
	if !found {
		return slices.Contains(args, name)
	}
	if slices.ContainsFunc(args, Flags{entry}.Has) {
		return true
	}
	if entry.variable == "" {
		return false
	}
	negated := strings.Replace(entry.variable, "LLAMA_ARG_", "LLAMA_ARG_NO_", 1)
	return slices.ContainsFunc(environ, func(setting string) bool {
		variable, _, _ := strings.Cut(setting, "=")
		return variable == entry.variable || variable == negated
	})
}
