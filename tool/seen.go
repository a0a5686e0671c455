package tool

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"iter"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/tool/foreign"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool/internal/replace"
)

// textFile is a file that is about to be changed.
type textFile struct {
	// name is as the model gave it, and dir is where a relative one starts.
	name, dir string
	text      string
	modified  time.Time
}

// seenMark is the part of a result's details which says that, after this result, the model knows
// a file's whole text although no single message has it.
type seenMark struct {
	Digest string `json:"seen,omitzero"`
}

func markSeen(text string) seenMark {
	digest := sha256.Sum256([]byte(text))
	return seenMark{fmt.Sprintf("%x", digest[:8])}
}

// knowledge is what the model knows of a file. It follows from the conversation alone, and so it
// outlasts a restart, and ends with a compaction or an edit that takes the file out of the context.
type knowledge struct {
	// unseen holds the lines of the file that the model has not been shown, as [lineKey] has them.
	unseen map[string]bool
	// earlier is the file as the model last knew it, if it has read or written the whole of it.
	earlier string
}

func (k knowledge) complete() bool { return len(k.unseen) == 0 }

// recall goes back through the conversation, as far as the last call that read or wrote the whole
// file. The model knows the file if one message has exactly its text, or if the messages since the
// file last changed have all of its lines among them.
func recall(messages []*llm.Message, file textFile) knowledge {
	known := knowledge{unseen: map[string]bool{}}
	for line := range strings.Lines(file.text) {
		known.unseen[lineKey(line)] = true
	}
	delete(known.unseen, "")
	if file.modified.After(time.Now()) {
		// A time in the future comes from a sandbox with another clock, and says nothing.
		file.modified = time.Time{}
	}
	mark := markSeen(file.text)
	var laterEdits [][]replace.Edit
	for m, call := range backwards(messages) {
		if known.complete() || markOf(m) == mark || sameLines(firstText(m), file.text) {
			return knowledge{}
		}
		use := file.useBy(call, m)
		if use.whole != nil && sameLines(*use.whole, file.text) {
			return knowledge{}
		}
		if use.whole != nil {
			known.earlier = afterEdits(*use.whole, laterEdits)
			break
		}
		if use.edits != nil {
			laterEdits = append(laterEdits, use.edits)
		}
		if m.Timestamp >= file.modified.UnixMilli() {
			known.markShown(shownBy(m))
			known.markEchoed(call, m, file)
		}
	}
	return known
}

// withoutFreshRefusals leaves out the refusals of the reply whose calls are running. The model has not
// had those yet, so a write later in that reply is as blind as the call that was refused.
func withoutFreshRefusals(messages []*llm.Message) []*llm.Message {
	first := len(messages)
	for first > 0 && messages[first-1].Role == llm.RoleToolResult {
		first--
	}
	known := slices.Clip(messages[:first])
	for _, result := range messages[first:] {
		name := callOf(result, messages[:first]).Name
		showsFile := name == "write" || name == "edit" || markOf(result) != seenMark{}
		if !result.IsError || !showsFile {
			known = append(known, result)
		}
	}
	return known
}

// backwards yields what the model was told, newest first. A tool's result comes with its call.
func backwards(messages []*llm.Message) iter.Seq2[*llm.Message, llm.Block] {
	return func(yield func(*llm.Message, llm.Block) bool) {
		for i, m := range slices.Backward(messages) {
			if m.Role == llm.RoleAssistant || m.Role == llm.RoleSystem || m.ExcludeFromContext {
				continue
			}
			if !yield(m, callOf(m, messages[:i])) {
				return
			}
		}
	}
}

// callOf returns the call that a result answers. Servers repeat ids, so only the latest reply counts.
func callOf(result *llm.Message, before []*llm.Message) llm.Block {
	if result.Role != llm.RoleToolResult {
		return llm.Block{}
	}
	for _, m := range slices.Backward(before) {
		if m.Role != llm.RoleAssistant {
			continue
		}
		for _, block := range m.Content {
			if block.Type == llm.BlockToolCall && block.ID == result.ToolCallID {
				block.Name, block.Arguments = foreign.Translate(block.Name, block.Arguments)
				return block
			}
		}
		break
	}
	return llm.Block{}
}

func markOf(m *llm.Message) (mark seenMark) {
	// Most details have no mark.
	_ = jsonio.Unmarshal(m.Details, &mark)
	return mark
}

// firstText returns a message's own text, without the notes that hooks and extensions add.
func firstText(m *llm.Message) string {
	if len(m.Content) == 0 {
		return m.Output
	}
	return m.Content[0].Text
}

func shownBy(m *llm.Message) string { return m.Content.Text() + m.Output }

// fileUse is what a successful call did with one file.
type fileUse struct {
	// whole is the text that the call read or wrote, if that was all of the file.
	whole *string
	edits []replace.Edit
}

func (f textFile) useBy(call llm.Block, result *llm.Message) fileUse {
	repairs := map[string]func(json.RawMessage) json.RawMessage{
		"read":  repairRead,
		"write": repairWrite,
		"edit":  repairEdit,
	}
	repair := repairs[call.Name]
	if repair == nil || result.IsError {
		return fileUse{}
	}
	var args struct {
		readArguments
		Content *string        `json:"content"`
		Edits   []replace.Edit `json:"edits"`
	}
	if jsonio.Unmarshal(repair(call.Arguments), &args) != nil || f.locate(args.Path) != f.locate(f.name) {
		return fileUse{}
	}
	if call.Name == "read" && args.Offset <= 1 && args.Limit < 1 && result.Details == nil {
		return fileUse{whole: new(firstText(result))}
	}
	return fileUse{whole: args.Content, edits: args.Edits}
}

func (f textFile) locate(name string) string {
	if path.IsAbs(name) || filepath.IsAbs(name) {
		return path.Clean(filepath.ToSlash(name))
	}
	return path.Join(filepath.ToSlash(f.dir), filepath.ToSlash(name))
}

// afterEdits repeats the model's edits, which are given newest first. One that fits no longer is left out.
func afterEdits(text string, edits [][]replace.Edit) string {
	for _, call := range slices.Backward(edits) {
		if edited, err := replace.Apply(text, call); err == nil {
			text = edited.Content
		}
	}
	return text
}

// markShown notes that the model has been shown a text, with or without line numbers.
func (k knowledge) markShown(text string) {
	for line := range strings.Lines(text) {
		delete(k.unseen, lineKey(line))
		afterNumber := strings.TrimLeft(strings.TrimLeft(line, " "), "0123456789")
		if strings.HasPrefix(afterNumber, "\t") || strings.HasPrefix(afterNumber, ":") {
			delete(k.unseen, lineKey(afterNumber[1:]))
		}
	}
}

// markEchoed notes the lines that the model has itself given to a command that names the file.
func (k knowledge) markEchoed(call llm.Block, result *llm.Message, file textFile) {
	const maxEchoed = 100
	var arguments map[string]any
	if call.Name != "bash" || result.IsError || jsonio.Unmarshal(call.Arguments, &arguments) != nil {
		return
	}
	for _, value := range arguments {
		script, _ := value.(string)
		if !strings.Contains(script, path.Base(file.name)) {
			continue
		}
		// The script may hold whole lines, as in a here-document.
		k.markShown(script)
		if len(k.unseen) > maxEchoed {
			continue
		}
		for line := range k.unseen {
			// The script may also hold a line as an argument of echo or printf.
			if strings.Contains(script, line) {
				delete(k.unseen, line)
			}
		}
	}
}

// lineKey is a line without what a reader cannot see of it.
func lineKey(line string) string {
	return strings.TrimRightFunc(strings.TrimPrefix(line, byteOrderMark), unicode.IsSpace)
}

// sameLines reports whether two texts look the same.
func sameLines(a, b string) bool {
	for a != "" || b != "" {
		var lineOfA, lineOfB string
		lineOfA, a, _ = strings.Cut(a, "\n")
		lineOfB, b, _ = strings.Cut(b, "\n")
		if lineKey(lineOfA) != lineKey(lineOfB) {
			return false
		}
	}
	return true
}
