package texteditor

import "github.com/pith/pith/internal/base/words"

const systemEditor = "notepad"

func (e Editor) args(path string) []string { return append(words.Split(string(e)), path) }
