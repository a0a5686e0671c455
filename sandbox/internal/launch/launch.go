// Package launch has what the sandboxes share in starting a shell.
package launch

import (
	"fmt"
	"path"
	"slices"
)

// Script returns the argument for a shell's -c, and the variables that must go with it.
//
// A script in the arguments would show in the list of processes, where its own "pgrep -f" and "pkill -f" would find it. So it travels
// in a variable, and the argument holds no word that anyone would search for. A shell that is not known to be POSIX gets the script itself.
//
// Setup is empty, or POSIX commands that end in a semicolon. A shell that is known runs them first.
func Script(shell, setup, script string) (argument string, env []string) {
	if !slices.Contains([]string{"bash", "sh", "dash", "ash", "ksh", "mksh", "zsh"}, path.Base(shell)) {
		return script, nil
	}
	return `"$_0" "$_1"`, []string{
		"_0=eval",
		"_1=" + setup + `_pith_script=$_2; unset _0 _1 _2; eval "$_pith_script"`,
		"_2=" + script,
	}
}

// DirNote is the line for a command that starts in another folder than the working directory.
func DirNote(missing, nearest string) string {
	return fmt.Sprintf("[pith] The working directory %s does not exist, so the command starts in %s.\n", missing, nearest)
}
