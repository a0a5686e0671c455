//go:build unix

package localmodel

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// onBothBuilds runs a test with the old llama-server and with the newest one.
func onBothBuilds(t *testing.T, test func(*testing.T, Program)) {
	t.Run("old", func(t *testing.T) {
		test(t, Program{filepath.Join(OldLlama(t), "bin", "llama-server")})
	})
	t.Run("newest", func(t *testing.T) {
		test(t, Program{filepath.Join(NewestLlama(t), "bin", "llama-server")})
	})
}

func TestChosenArgumentsGiveWay(t *testing.T) {
	onBothBuilds(t, func(t *testing.T, program Program) {
		flags := (&Runner{Dir: t.TempDir()}).Flags(t.Context(), program)
		Equal(t, flags.Offers("--spec-type", "draft-mtp"), true)
		Equal(t, flags.Offers("--spec-type", "draft"), false)
		for name, test := range map[string]struct{ chosen, args, environ, want string }{
			"to nothing":              {chosen: "-t 3 --swa-full --cache-ram -1", want: "-t 3 --swa-full --cache-ram -1"},
			"to a build without them": {chosen: "--no-such-flag -1 x -t 3", want: "-t 3"},
			"to a later choice":       {chosen: "--spec-type draft-mtp -t 3 --spec-type none", want: "-t 3 --spec-type none"},
			"to another spelling":     {chosen: "--threads 3 --batch-size 64", args: "-t 2", want: "--batch-size 64"},
			"to underscores":          {chosen: "-b 64", args: "--batch_size 32"},
			"to a negation":           {chosen: "--kv-unified", args: "--no-kv-unified"},
			"to a variable":           {chosen: "-t 3 -b 64", environ: "LLAMA_ARG_THREADS=2", want: "-b 64"},
			"to a negated variable":   {chosen: "--kv-unified", environ: "LLAMA_ARG_NO_KV_UNIFIED=1"},
			"not to a longer name":    {chosen: "-t 3", args: "--threads-batch 2", environ: "LLAMA_ARG_THREADS_HTTP=2", want: "-t 3"},
		} {
			t.Run(name, func(t *testing.T) {
				got := flags.filterArgs(strings.Fields(test.chosen), strings.Fields(test.args), strings.Fields(test.environ))
				Equal(t, strings.Join(got, " "), test.want)
			})
		}
	})
}

func TestHelpIsReadOnceForEachBuild(t *testing.T) {
	dir := t.TempDir()
	program := Program{filepath.Join(dir, "llama-server")}
	install := func(help string) {
		NoError(t, os.WriteFile(program[0], []byte("#!/bin/sh\necho asked >> \"$0.log\"; echo '"+help+"'"), 0o700))
	}
	install("--old N")
	for range 2 {
		Equal(t, (&Runner{Dir: dir}).Flags(t.Context(), program).Has("--old"), true)
	}
	Equal(t, ReadFile(t, program[0]+".log"), "asked\n")
	install("-n,   --newer N")
	Equal(t, (&Runner{Dir: dir}).Flags(t.Context(), program).Has("--newer"), true)
}
