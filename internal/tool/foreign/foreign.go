// Package foreign reads the calls that models have learnt from other agents as calls to the built-in tools.
package foreign

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/words"
	"github.com/pith/pith/internal/tool/arguments"
)

// Bare returns a tool's name without the namespace that some chat templates put before it, as in functions.bash.
func Bare(name string) string {
	name = strings.TrimSpace(name)
	for _, namespace := range []string{"functions", "function", "tools", "tool", "default_api", "repo_browser"} {
		rest, ok := strings.CutPrefix(name, namespace)
		if ok && len(rest) > 1 && strings.ContainsRune(".:/", rune(rest[0])) {
			return rest[1:]
		}
	}
	return name
}

// Translate returns the built-in tool that a call plainly means, with arguments that this tool's own repair can take.
// It returns any other call as it is, also one that has a built-in tool's own name.
func Translate(name string, given json.RawMessage) (string, json.RawMessage) {
	if slices.Contains([]string{"read", "bash", "edit", "write", "grep", "find", "ls"}, name) {
		return name, given
	}
	meant := ""
	translated := arguments.Rewrite(given, func(args *jsonio.Object) {
		meant = toolFor(arguments.Folded(Bare(name)), args)
		if meant == "bash" {
			joinCommand(*args)
		} else {
			renameParameters(*args, meant)
		}
	})
	if meant == "" {
		return name, given
	}
	return meant, translated
}

// toolFor returns the tool for a folded name, or "". It removes an argument that only chooses the tool.
func toolFor(name string, args *jsonio.Object) string {
	switch name {
	case "read", "readfile", "fileread", "readtextfile", "cat", "view", "viewfile", "open", "openfile", "showfile", "getfilecontent",
		"getfilecontents", "viewimage":
		return "read"
	case "bash", "sh", "shell", "terminal", "exec", "execute", "run", "command", "runcommand", "executecommand", "execcommand", "runbash",
		"executebash", "runshell", "executeshell", "runshellcommand", "shellcommand", "shellexec", "bashcommand", "runterminalcmd",
		"runterminalcommand", "runinterminal", "localshell", "container.exec":
		return "bash"
	case "edit", "multiedit", "editfile", "fileedit", "strreplace", "stringreplace", "replace", "replacetext", "replaceinfile",
		"replacestringinfile", "searchreplace", "searchandreplace", "findandreplace":
		return "edit"
	case "write", "writefile", "filewrite", "writetofile", "createfile", "savefile":
		return "write"
	case "grep", "rg", "ripgrep", "grepsearch", "grepfiles", "searchfilecontent", "searchtext", "searchcode", "searchinfiles":
		return "grep"
	case "find", "glob", "findfile", "findfiles", "findbyname", "globfilesearch", "filesearch":
		return "find"
	case "ls", "list", "listdir", "listdirectory", "listfiles", "listfolder", "readdir", "readdirectory":
		return "ls"
	case "searchfiles":
		// With a "pattern", some agents search the names of files and others their text.
		if args.Get("regex") != nil {
			return "grep"
		}
	case "strreplaceeditor", "strreplacebasededittool", "texteditor", "fileeditor":
		return editorTool(args)
	}
	return ""
}

// editorTool returns the tool for the command of an editor that has several.
func editorTool(args *jsonio.Object) string {
	command := string(args.Get("command"))
	args.Delete("command")
	switch command {
	case `"view"`:
		return "read"
	case `"create"`:
		return "write"
	case `"str_replace"`:
		return "edit"
	}
	return ""
}

func renameParameters(args jsonio.Object, tool string) {
	rename := func(names ...string) {
		if member := arguments.Only(args, names...); member != nil {
			member.Key = names[0]
		}
	}
	rename("path", "targetFile", "absolutePath", "relativePath", "relativeWorkspacePath", "targetDirectory", "directoryPath", "searchPath")
	switch tool {
	case "grep":
		rename("glob", "filePattern", "includePattern")
	case "find":
		rename("pattern", "globPattern", "filePattern")
	}
}

// joinCommand turns a command that is given as a program with its arguments into a script.
func joinCommand(args jsonio.Object) {
	member := arguments.Only(args, "command", "cmd")
	var argv []string
	if member == nil || jsonio.Unmarshal(member.Value, &argv) != nil || len(argv) == 0 {
		return
	}
	isShell := slices.Contains([]string{"bash", "sh", "/bin/bash", "/bin/sh"}, argv[0])
	hasOperator := slices.ContainsFunc(argv, func(word string) bool { return word != "" && strings.Trim(word, "|&;<>") == "" })
	switch {
	case len(argv) == 1:
		member.Value = jsonio.MustMarshal(argv[0])
	case isShell && len(argv) == 3 && (argv[1] == "-c" || argv[1] == "-lc"):
		member.Value = jsonio.MustMarshal(argv[2])
	case !strings.Contains(argv[0], " ") && !hasOperator:
		member.Value = jsonio.MustMarshal(words.Quote(argv...))
	}
}

// IsCommandLine reports whether a call to a tool with a program's name, such as ls, has a command that runs that program.
func IsCommandLine(name string, given json.RawMessage) bool {
	program, _, _ := strings.Cut(strings.TrimSpace(arguments.Display(given, "command", "cmd")), " ")
	return program == name && slices.Contains([]string{"ls", "cat", "grep", "rg", "find"}, name)
}
