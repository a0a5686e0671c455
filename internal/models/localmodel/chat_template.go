package localmodel

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"github.com/pith/pith/internal/models/localmodel/gguf"
	"github.com/pith/pith/internal/provider/template"
)

// templateArgs gives the server a copy of a chat template that prints the date, mended
// so that a conversation keeps its date and with it the cache. It returns nothing for
// other templates, if the user has chosen one, or if the copy cannot be written.
func (r *Runner) templateArgs(m Model, flags Flags) []string {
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
	mended := template.MendDate(source)
	if mended == source {
		return nil
	}
	path := filepath.Join(r.Dir, template.Folder, fmt.Sprintf("%.16x.jinja", sha256.Sum256([]byte(mended))))
	if writeWhole(path, []byte(mended)) != nil {
		return nil
	}
	return []string{flag, path}
}
