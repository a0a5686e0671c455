package codemode

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/plain"
	"github.com/pith/pith/internal/feature/codemode/protocol"
	"github.com/pith/pith/internal/tool/output"
	"github.com/pith/pith/internal/tool/picture"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

const (
	// maxImages is how many images a result has. Each takes a thousand tokens or more.
	maxImages = 16
	// minErrorBytes is the room that an error has however low the script has set the cap.
	minErrorBytes = 2 << 10
)

// These are the parts of a result that a front end looks for. The first four are as in Pi.
const (
	outputHeading = "\nOutput:\n"
	errorHeading  = "Script error:\n"
	consoleStart  = "<console_output>\n"
	consoleEnd    = "\n</console_output>"
	noOutput      = "(none; to see a value, return it)"
	noCalls       = "No tool was called."
	callsHeading  = "These calls were made, and are not undone: "
)

// result words the outcome of a script. End is its last message.
func (s *script) result(ctx context.Context, end protocol.Message, opts options, took time.Duration) tool.Result {
	room := min(opts.maxOutputBytes, output.ByteCap(s.call.MaxBytes))
	printed := s.output.text()
	verdict := "completed"
	closing := ""
	switch {
	case end.Type == protocol.Failed:
		verdict = "failed"
		// Long output must not crowd the error out, and short output leaves it more room.
		text := output.Ends(ctx, s.call.Sandbox, end.Text, max(room-len(printed), room/2, minErrorBytes))
		closing = errorHeading + text + locate(s.code, end.Stack) + hintFor(end.Text) + "\n\n" + s.listCalls()
		room = max(room-len(text), room/2)
	case end.Abandoned > 0:
		closing = fmt.Sprintf("[The script ended without awaiting %s, which may not have run. Use await.]", plain.Count(end.Abandoned, "call"))
	case len(s.output.items) == 0:
		closing = noOutput
	}
	notes, images := s.images(ctx)
	parts := slices.Concat([]string{output.Ends(ctx, s.call.Sandbox, printed, room)}, notes, []string{closing})
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	header := fmt.Sprintf("Script %s\nWall time %.1f seconds", verdict, took.Seconds()) + outputHeading
	content := append(llm.Content{llm.Text(header + strings.Join(parts, "\n"))}, images...)
	return tool.Result{Content: content, IsError: end.Type == protocol.Failed}
}

// locate quotes the lines of a script that a trace names, the innermost first.
func locate(code, stack string) string {
	const maxFrames, maxLineBytes = 3, 200
	lines := strings.Split(code, "\n")
	var quoted []string
	for frame := range strings.Lines(stack) {
		_, place, isOwn := strings.Cut(frame, protocol.ScriptName+":")
		digits, _, _ := strings.Cut(strings.TrimRight(place, ")\n"), ":")
		number, err := strconv.Atoi(digits)
		if !isOwn || err != nil || number < 1 {
			continue
		}
		quote := "\n    at the end of the script"
		if number <= len(lines) {
			quote = fmt.Sprintf("\n    at line %d: %s", number, output.Prefix(strings.TrimSpace(lines[number-1]), maxLineBytes))
		}
		if !slices.Contains(quoted, quote) && len(quoted) < maxFrames {
			quoted = append(quoted, quote)
		}
	}
	return strings.Join(quoted, "")
}

// hintFor gives the remedy for errors that come from taking the engine for another.
func hintFor(failure string) string {
	if failure == "InternalError: out of memory" {
		return "\nA script has 256 MB. Filter the data as it comes, rather than collecting it."
	}
	name, isUndefined := strings.CutSuffix(strings.TrimPrefix(failure, "ReferenceError: "), " is not defined")
	if !isUndefined {
		return ""
	}
	switch strings.Trim(name, "'") {
	case "require", "process", "fs", "path", "Buffer", "fetch", "setTimeout", "setInterval", "__dirname":
		return "\nThis is not Node. Reach files, programs and the network through tools, as in: await tools.read({path})"
	case "models":
		return "\npith has no models for scripts."
	}
	return ""
}

// listCalls tells the model what a failed script has done, so that it does not do that twice.
func (s *script) listCalls() string {
	if len(s.calls) == 0 {
		return noCalls
	}
	var kinds []madeCall
	counts := map[madeCall]int{}
	for _, call := range s.calls {
		if counts[*call] == 0 {
			kinds = append(kinds, *call)
		}
		counts[*call]++
	}
	var list []string
	for _, kind := range kinds {
		list = append(list, fmt.Sprintf("%s (%d %s)", kind.name, counts[kind], kind.status))
	}
	return callsHeading + plain.List(list, 20)
}

// images returns the script's images for the model, and for each a line that names its file.
func (s *script) images(ctx context.Context) (notes []string, images llm.Content) {
	all := s.output.textsOf(protocol.Image)
	for _, encoded := range all[:min(len(all), maxImages)] {
		data, err := base64.StdEncoding.DecodeString(encoded)
		var image llm.Block
		if err == nil {
			image, err = picture.Load(data, true)
		}
		if err != nil {
			notes = append(notes, fmt.Sprintf("[An image cannot be shown: %v]", err))
			continue
		}
		images = append(images, image)
		notes = append(notes, s.saveImage(ctx, data))
	}
	if len(all) > maxImages {
		notes = append(notes, fmt.Sprintf("[Only the first %d of %d images are shown.]", maxImages, len(all)))
	}
	return notes, images
}

// saveImage puts an image where tools can reach it, and returns the note that says so.
func (s *script) saveImage(ctx context.Context, data []byte) string {
	mimeType := http.DetectContentType(data)
	_, extension, _ := strings.Cut(mimeType, "/")
	file, path, err := s.call.Sandbox.CreateTemp(ctx, "pith-image-*."+extension)
	if err == nil {
		_, err = file.Write(data)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Sprintf("[The image could not be saved: %v]", err)
	}
	return fmt.Sprintf("[Image saved to %s (%s, %s)]", path, mimeType, output.Size(int64(len(data))))
}
