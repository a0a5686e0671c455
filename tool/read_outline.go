package tool

import (
	"bufio"
	"context"
	"path"
	"strings"

	"github.com/pith/pith/internal/tool/callctx"
	"github.com/pith/pith/internal/tool/outline"
	"github.com/pith/pith/internal/tool/output"
)

// largeFileBytes is the most that a read without a range shows. A few larger reads would take up most of a context.
const largeFileBytes = 16 << 10

// largeFrom returns the size above which a file is large, which is less in a small context window.
func largeFrom(maxBytes int) int { return min(largeFileBytes, output.ByteCap(maxBytes)*2/3) }

// isInstructions reports whether a file tells the model how to work, and so is of no use in part.
func isInstructions(ctx context.Context, dir, name string) bool {
	switch path.Base(name) {
	case "SKILL.md", "AGENTS.md", "CLAUDE.md":
		return true
	}
	place := textFile{dir: dir}
	name = place.locate(name)
	for _, skill := range callctx.SkillsFrom(ctx) {
		skill = place.locate(skill)
		folder, hasFolder := strings.CutSuffix(skill, "/SKILL.md")
		if name == skill || hasFolder && path.Ext(name) == ".md" && strings.HasPrefix(name, folder+"/") {
			return true
		}
	}
	return false
}

// readLarge shows the start of a large file, and an outline of the rest if its language has one. Reader is at the file's start.
func readLarge(ctx context.Context, call Call, reader *bufio.Reader, args readArguments) (Result, error) {
	room := largeFrom(call.MaxBytes)
	start, _ := reader.Peek(sniffBytes) // The caller has seen any error.
	hasOutline := outline.Known(args.Path, start)
	first, err := scanLines(ctx, reader, args, room)
	if err != nil {
		return Result{}, err
	}
	if first.shown == 0 {
		// A first line that is too long for the window may still fit the cap.
		return readAgain(ctx, call, reader, args)
	}
	// The file may be small without its encoded data.
	if first.isAll() || !hasOutline {
		return first.result()
	}
	window := first.shortened(room / 2)
	places, err := scanOutline(ctx, call, args.Path)
	if err != nil {
		return Result{}, err
	}
	rows, complete := places.After(window.shown).Text(room * 3 / 8)
	if rows == "" {
		return first.result()
	}
	result, err := window.result()
	if err != nil {
		return Result{}, err
	}
	heading := "Outline of the rest"
	if !complete {
		heading = "Partial outline of the rest"
	}
	result.Content[0].Text += "\n\n[" + heading + ". To read a part, give its line as offset, and a limit.]\n" + strings.TrimSuffix(rows, "\n")
	return result, nil
}

// readAgain reads a file from its start, as far as the caps allow.
func readAgain(ctx context.Context, call Call, reader *bufio.Reader, args readArguments) (Result, error) {
	file, err := call.Sandbox.Open(ctx, args.Path)
	if err != nil {
		return Result{}, err
	}
	defer file.Close()
	reader.Reset(file)
	return readLines(ctx, reader, args, call.MaxBytes)
}

func scanOutline(ctx context.Context, call Call, name string) (outline.Outline, error) {
	file, err := call.Sandbox.Open(ctx, name)
	if err != nil {
		return outline.Outline{}, err
	}
	defer file.Close()
	mask := func(line string) string { return line }
	if view, inSession := callctx.ConversationFrom(ctx); inSession {
		mask = view.Mask
	}
	return outline.Scan(name, file, mask)
}
