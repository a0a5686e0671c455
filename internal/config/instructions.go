package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/textfile"
	"github.com/pith/pith/internal/config/claude"
	"github.com/pith/pith/internal/config/disk"
)

const (
	systemFile       = "SYSTEM.md"
	appendSystemFile = "APPEND_SYSTEM.md"
)

// StylePrefix starts the Path of the [ContextFile] that holds the output style.
const StylePrefix = "output style: "

// ContextFile is an AGENTS.md or its like.
type ContextFile struct {
	Path    string
	Content string
}

func (l *loader) loadSystemPrompts() (err error) {
	if l.opts.SystemPrompt == "" {
		l.SystemPrompt = l.readFromLayers(systemFile)
	} else {
		l.SystemPrompt, err = l.textOrFile(l.opts.SystemPrompt)
		if err != nil {
			return fmt.Errorf("--system-prompt: %w", err)
		}
	}
	if len(l.opts.AppendSystemPrompt) == 0 {
		l.AppendSystemPrompt = l.readFromLayers(appendSystemFile)
		return nil
	}
	var parts []string
	for _, value := range l.opts.AppendSystemPrompt {
		text, err := l.textOrFile(value)
		if err != nil {
			return fmt.Errorf("--append-system-prompt: %w", err)
		}
		if text != "" {
			parts = append(parts, text)
		}
	}
	l.AppendSystemPrompt = strings.Join(parts, "\n\n")
	return nil
}

// readFromLayers returns the text of the highest layer's file of that name.
func (l *loader) readFromLayers(name string) string {
	for _, layer := range l.layers {
		path := filepath.Join(layer.dir, name)
		if !disk.StaysIn(l.boundOf(layer.scope), path) {
			l.notef("skipping %s: it links to a place outside the project", path)
			continue
		}
		text, err := textfile.Read(path)
		if err == nil {
			return text
		}
		if !textfile.Missing(err) {
			l.notef("skipping a system prompt: %v", err)
		}
	}
	return ""
}

func (l *loader) textOrFile(value string) (string, error) {
	path := disk.Resolve(value, l.Dir, l.user.Home)
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return textfile.Read(path)
	}
	return value, nil
}

// loadContextFiles goes from the general to the particular: the user's files,
// then those of each folder from the top down to the working directory.
func (l *loader) loadContextFiles() {
	var sources []claude.Source
	for _, dir := range l.user.dirs() {
		if names := l.Claude.ContextFilesIn(dir); len(names) > 0 {
			sources = append(sources, claude.Source{Path: filepath.Join(dir, names[0])})
			break
		}
	}
	sources = append(sources, l.Claude.UserInstructions()...)
	shadowed := l.shadowedCheckout()
	for _, dir := range slices.Backward(slices.Collect(disk.Ancestors(l.Dir))) {
		if dir == shadowed {
			continue
		}
		bound := dir
		if disk.Within(l.Root, dir) {
			bound = l.Root
		}
		for _, name := range l.Claude.ContextFilesIn(dir) {
			sources = append(sources, claude.Source{Path: filepath.Join(dir, name), Root: bound})
		}
		sources = append(sources, l.Claude.GatedInstructions(dir)...)
	}
	for _, file := range l.Claude.Instructions(append(sources, l.Claude.ProjectRules()...)) {
		l.ContextFiles = append(l.ContextFiles, ContextFile{Path: file.Path, Content: file.Content})
	}
}

// applyStyle puts the output style at the end of the instructions.
func (l *loader) applyStyle() {
	style, ok := l.Claude.ChooseStyle(l.Settings.OutputStyle)
	if !ok {
		return
	}
	l.ContextFiles = append(l.ContextFiles, ContextFile{Path: StylePrefix + style.Name, Content: style.Text})
	if !style.KeepsCoding && l.SystemPrompt == "" {
		l.SystemPrompt = "You are an assistant with tools, running in pith."
	}
}

// shadowedCheckout returns the main checkout around a git worktree, if both
// have the same context file. Loading it twice would give the model two
// versions of the same rules.
func (l *loader) shadowedCheckout() string {
	checkout := disk.MainCheckout(l.Root)
	if checkout == l.Root || !disk.Within(checkout, l.Root) {
		return ""
	}
	for _, name := range claude.ContextNames {
		inWorktree := disk.Exists(filepath.Join(l.Root, name))
		inCheckout := disk.Exists(filepath.Join(checkout, name))
		if inWorktree && inCheckout {
			return checkout
		}
		if inWorktree || inCheckout {
			break
		}
	}
	return ""
}
