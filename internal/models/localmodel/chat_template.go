package localmodel

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"github.com/pith/pith/internal/config"
	"github.com/pith/pith/internal/models/localmodel/gguf"
	"github.com/pith/pith/internal/provider/template"
)

// templateArgs returns the arguments that give the server a patched copy of a chat template that prints the date. With the patch a
// conversation keeps its date, and so its cache. It returns nothing for other templates, if the user has chosen a template, or if
// the copy cannot be written.
func (r *Runner) templateArgs(m config.LocalModel, flags Flags) []string {
	const flag = "--chat-template-file"
	if !flags.Has(flag) || flags.IsSet(flag, m.Args, r.Environ) || flags.IsSet("--chat-template", m.Args, r.Environ) {
		return nil
	}
	header, err := gguf.Read(m.File)
	// A file would also replace a second template that is for tools.
	if err != nil || header.Text("tokenizer.chat_template.tool_use") != "" {
		return nil
	}
	source := header.Text("tokenizer.chat_template")
	patched := template.PatchDate(source)
	if patched == source {
		return nil
	}
	path := filepath.Join(r.Dir, template.Folder, fmt.Sprintf("%.16x.jinja", sha256.Sum256([]byte(patched))))
	if writeAtomic(path, []byte(patched)) != nil {
		return nil
	}
	return []string{flag, path}
}
