package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/tool/arguments"
	"github.com/pith/pith/internal/tool/callctx"
	"github.com/pith/pith/internal/tool/output"
)

const byteOrderMark = "\uFEFF"

type writeArguments struct {
	Compact
	Path    string `json:"path"`
	Content string `json:"content"`
}

// Write returns the tool that creates or replaces a file. In a session it refuses to replace
// text that the model has not seen, and shows that text instead.
func Write() Tool {
	t := Func("write", "Create a file or replace all of its content. Makes missing folders. To change part of a file, use edit.", runWrite)
	t.Aliases = []string{"Write"}
	t.ParameterAliases = map[string]string{"path": "file_path"}
	t.Summary = "Create or overwrite a file"
	t.Subject = arguments.Path
	t.Repair = repairWrite
	t.Draft = "content"
	t.DryRun = t.Run
	return t
}

// repairWrite renames parameters, turns the content into text, and drops arguments that ask for what write does anyway.
func repairWrite(given json.RawMessage) json.RawMessage {
	return arguments.Rewrite(given, func(args *jsonio.Object) {
		rename(*args, pathParameter(), parameter{"content", "contents", "text", "fileText", "fileContent"})
		var name string
		if jsonio.Unmarshal(args.Get("path"), &name) == nil {
			if text, ok := contentAsText(name, args.Get("content")); ok {
				args.Set("content", jsonio.MustMarshal(text))
			}
		}
		dropDefault(args, parameter{"append", "dryRun"}, "false")
		dropDefault(args, parameter{"overwrite", "createDirs", "createDirectories", "makeDirs"}, "true")
		dropDefault(args, parameter{"encoding"}, "utf-8", "utf8")
		dropDefault(args, parameter{"mode"}, "w", "write", "overwrite")
		if mode := string(args.Get("mode")); mode == `"a"` || mode == `"append"` {
			args.Delete("mode")
			// The check refuses this argument, and tells the model how to append.
			args.Set("append", []byte("true"))
		}
	})
}

func runWrite(ctx context.Context, call Call, args writeArguments) (Result, error) {
	old, err := fileToReplace(ctx, call, args.Path)
	if err != nil {
		return Result{}, err
	}
	if err := checkEncoding(old); err != nil {
		return Result{}, err
	}
	placeNote := ""
	if old.text == "" {
		placeNote, err = checkPlace(ctx, call.Sandbox, args.Path)
		if err != nil {
			return Result{}, err
		}
	}
	content := inFormOf(old.text, args.Content)
	view, inSession := callctx.ConversationFrom(ctx)
	if inSession && old.text != "" && content != old.text && !replacesNestedWrite(ctx, view, old) {
		if refusal := guardOverwrite(view, old, content, call.MaxBytes); refusal != nil {
			return *refusal, nil
		}
	}
	details, err := detailsOfWrite(ctx, old, content)
	if err != nil {
		return Result{}, err
	}
	if err := call.Sandbox.WriteFile(ctx, args.Path, []byte(content)); err != nil {
		return Result{}, err
	}
	text := fmt.Sprintf("Wrote %s to %s", output.Size(int64(len(content))), args.Path)
	if content != args.Content {
		text += ", keeping its line endings and any byte order mark"
	}
	remark := callctx.Review(ctx, callctx.Change{Path: args.Path, Before: old.text, After: content})
	result := Text(withNotes(text, placeNote, shrinkNote(old.text, content), remark))
	result.Details = details
	if content != old.text {
		result.Details = withWrittenMark(ctx, details, textFile{name: args.Path, dir: call.Sandbox.Dir(), text: content})
	}
	return result, nil
}

// withNotes puts each note that is not empty on a line of its own, below the text.
func withNotes(text string, notes ...string) string {
	for _, note := range notes {
		if note != "" {
			text += "\n" + note
		}
	}
	return text
}

// fileToReplace returns the file that a write would replace. One that does not exist has no text.
func fileToReplace(ctx context.Context, call Call, name string) (textFile, error) {
	if err := checkPath(name); err != nil {
		return textFile{}, err
	}
	if strings.HasSuffix(name, "/") {
		return textFile{}, fmt.Errorf("%s names a folder; add the file's name", name)
	}
	// People mention a file as @name, and models copy the sign.
	if top, _, _ := strings.Cut(name, "/"); strings.HasPrefix(top, "@") {
		if _, err := call.Sandbox.Stat(ctx, top); errors.Is(err, fs.ErrNotExist) {
			return textFile{}, fmt.Errorf("drop the @ from %s, or write ./%[1]s if it is part of the name", name)
		}
	}
	info, err := call.Sandbox.Stat(ctx, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return textFile{}, checkNewPath(ctx, call.Sandbox, name)
	case err != nil:
		return textFile{}, err
	case !info.Mode().IsRegular() || info.Size() == 0:
		// Such a file has no text to lose, and the sandbox refuses to write what is not a regular file.
		return textFile{}, nil
	case info.Size() > maxEditBytes:
		return textFile{}, fmt.Errorf("nothing was written: %s has %s that you have not seen. %s", name, output.Size(info.Size()), removeFirst)
	}
	file, err := readTextFile(ctx, call.Sandbox, name, info)
	if err != nil {
		return textFile{}, fmt.Errorf("nothing was written, because %s has text that cannot be read: %w", name, err)
	}
	return file, nil
}

// inFormOf gives content the byte order mark and the line endings of the text that it replaces.
// Where those are mixed, a line that stays keeps its ending, and a new one takes that of the line before.
func inFormOf(old, content string) string {
	if content == "" {
		return content
	}
	if strings.HasPrefix(old, byteOrderMark) && !strings.HasPrefix(content, byteOrderMark) {
		content = byteOrderMark + content
	}
	if !strings.Contains(old, "\r\n") {
		return content
	}
	endings := map[string][]string{}
	ending := ""
	for line := range strings.Lines(old) {
		body, own := cutEnding(line)
		if own != "" {
			endings[body] = append(endings[body], own)
		}
		if ending == "" {
			ending = own
		}
	}
	var formed strings.Builder
	for line := range strings.Lines(content) {
		body, own := cutEnding(line)
		formed.WriteString(body)
		if own == "" {
			break
		}
		if kept := endings[body]; len(kept) > 0 {
			ending = kept[0]
			endings[body] = kept[1:]
		}
		formed.WriteString(ending)
	}
	return formed.String()
}

func cutEnding(line string) (body, ending string) {
	body, ended := strings.CutSuffix(line, "\n")
	if ended {
		body = strings.TrimSuffix(body, "\r")
	}
	return body, line[len(body):]
}
