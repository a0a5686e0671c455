package claude

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/pith/pith/internal/base/textfile"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/tool/output"
)

const (
	memoryFile                     = "MEMORY.md"
	maxMemoryLines, maxMemoryBytes = 200, 25 << 10
)

// findMemory sets MemoryDir if Claude Code keeps notes on this project. It creates no folder.
func (r *reader) findMemory() {
	variable := r.getenv(Origin{Project: true}, "CLAUDE_CODE_DISABLE_AUTO_MEMORY")
	turnedOff := r.noMemory || variable != "" && variable != "0"
	if r.NoContext || turnedOff || len(existingOrigins(r.user)) == 0 {
		return
	}
	slug := strings.Map(func(r rune) rune {
		if r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return r
		}
		return '-'
	}, r.repository())
	if dir := cmp.Or(r.memoryDir, filepath.Join(r.user.Dir, "projects", slug, "memory")); disk.Exists(dir) {
		r.MemoryDir = dir
	}
}

// repository returns the main checkout of which the project is a git worktree, or else the project's root. The
// checkout must know of the worktree, since a downloaded folder could claim to belong to any.
func (r *reader) repository() string {
	checkout := disk.MainCheckout(r.Root)
	if slices.ContainsFunc(disk.Glob(checkout, ".git/worktrees/*"), func(own string) bool { return disk.LinksBack(own, r.Root) }) {
		return checkout
	}
	return r.Root
}

// Memory returns the notes on this project as they are now.
func (s *Setup) Memory() []InstructionFile {
	if s.MemoryDir == "" {
		return nil
	}
	return []InstructionFile{{Path: filepath.Join(s.MemoryDir, memoryFile), Content: memoryText(s.MemoryDir), Reason: "session_start"}}
}

func memoryText(dir string) string {
	text, _ := textfile.Read(filepath.Join(dir, memoryFile)) // The file may not exist yet.
	lines := strings.SplitAfter(text, "\n")
	start := output.Prefix(strings.Join(lines[:min(len(lines), maxMemoryLines)], ""), maxMemoryBytes)
	if start != text {
		start += "\n[That is only its start.]"
	}
	return "Your notes from earlier sessions are in " + dir + ". Add what will be of use again. " +
		memoryFile + " there is a short index:\n\n" + cmp.Or(strings.TrimSpace(start), "(empty)")
}
