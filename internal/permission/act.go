package permission

import (
	"cmp"

	"github.com/pith/pith/internal/permission/access"
	"github.com/pith/pith/internal/permission/dialect"
	"github.com/pith/pith/internal/tool/shell"
)

// act is the smallest thing that is judged: a use of a tool, or one command or file of a script.
type act struct {
	use dialect.Use
	// command is set for a part of a script. File is set for a use of a file tool, and where a script stands for one.
	command *shell.Command
	file    *access.File
	// implied marks an act that needs no rule to allow it, though one can bar it: a file that
	// is only an argument, an indirect command, or a script whose commands are judged one by one.
	implied bool
	// unknown says why what this act reads, writes or runs cannot be told.
	unknown string
	// detail says how a command comes to a file that it does not name.
	detail string
	// reads and edits say that the command does no more than that, and only in the project.
	reads, edits bool
}

func (a act) writesFile() bool { return a.file != nil && access.WritesFiles(a.use.Name) }

// acts takes a use apart. Unsure, if set, says why only a rule for all of it can allow it.
func (j *judge) acts(use dialect.Use) (acts []act, unsure string) {
	switch {
	case use.Name == access.Bash:
		return j.script(use)
	case j.createsFile(use):
		edit := j.fileAct(use, pathOf(use))
		write := act{use: dialect.Use{Name: access.Write, Input: use.Input}, file: edit.file, implied: true}
		return []act{edit, write}, ""
	case access.ReadsFiles(use.Name) || access.WritesFiles(use.Name):
		return []act{j.fileAct(use, pathOf(use))}, ""
	}
	return []act{{use: use}}, ""
}

// createsFile reports whether a use is an edit that does the work of a write.
func (j *judge) createsFile(use dialect.Use) bool {
	if use.Name != access.Edit || string(use.Input.Get("old_string")) != `""` {
		return false
	}
	_, err := j.Box.Stat(j.Ctx, pathOf(use))
	return err != nil
}

// pathOf returns the file or folder that a use of a file tool names.
func pathOf(use dialect.Use) string { return cmp.Or(use.Text("file_path"), use.Text("path")) }

func (j *judge) fileAct(use dialect.Use, name string) act {
	f := j.locate(name)
	return act{use: use, file: &f}
}
