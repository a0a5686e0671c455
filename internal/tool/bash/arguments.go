package bash

import (
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/base/words"
	"github.com/pith/pith/internal/tool/arguments"
	"github.com/pith/pith/internal/tool/shell"
)

// Description is how the tool's description starts.
const Description = "Run a command in a new shell in the working directory, with no terminal or input. " +
	"Returns stdout and stderr; long output is cut in the middle and saved to a file."

// maxTimeoutSeconds keeps a timeout within a time.Duration.
const maxTimeoutSeconds = 1e9

// Arguments are those of a call.
type Arguments struct {
	Command string `json:"command"`
	// Timeout is in seconds. There is none unless it is positive.
	Timeout float64 `json:"timeout,omitzero" jsonschema:"Seconds; 600 by default"`
}

// Check refuses arguments that the schema allows, but that cannot be run.
func (a Arguments) Check() error {
	if strings.TrimSpace(a.Command) == "" {
		return errors.New("command is empty")
	}
	return nil
}

// AsksForBackground reports whether a call sets run_in_background.
func AsksForBackground(given json.RawMessage) bool {
	return arguments.Display(given, "run_in_background") == "true"
}

// Limit returns the timeout, or zero if there is none.
func (a Arguments) Limit() time.Duration {
	if a.Timeout <= 0 {
		return 0
	}
	return max(time.Duration(min(a.Timeout, maxTimeoutSeconds)*float64(time.Second)), 1)
}

// Repair gives the arguments their own names and units, and turns a folder into a cd, so that rules and
// hooks judge the command where it will run. What has more than one reading is left for the check to refuse.
func Repair(given json.RawMessage) json.RawMessage {
	background := []string{"runinbackground", "background", "isbackground", "inbackground", "bg", "detach", "detached", "async"}
	return arguments.Rewrite(given, func(object *jsonio.Object) {
		if member := arguments.Only(*object, "command", "cmd", "script"); member != nil {
			member.Key = "command"
		}
		if member := arguments.Only(*object, background...); member != nil {
			member.Key = "run_in_background"
		}
		repairTimeout(*object)
		repairFolder(object)
	})
}

// Shown returns the command of a call as it will run, given the arguments as the model wrote them.
func Shown(given json.RawMessage) string {
	var args struct {
		Command string `json:"command"`
	}
	// If the arguments cannot be read, there is nothing to show.
	_ = jsonio.Unmarshal(Repair(given), &args)
	return args.Command
}

func repairTimeout(object jsonio.Object) {
	inSeconds := []string{"timeoutseconds", "timeoutsecs", "timeoutsec", "timeouts"}
	inMilliseconds := []string{"timeoutms", "timeoutmillis", "timeoutmilliseconds"}
	member := arguments.Only(object, slices.Concat([]string{"timeout"}, inSeconds, inMilliseconds)...)
	if member == nil {
		return
	}
	name := arguments.Folded(member.Key)
	member.Key = "timeout"
	text := strings.Trim(string(member.Value), `" `)
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsInf(number, 0) || math.IsNaN(number) {
		if duration, err := time.ParseDuration(text); err == nil {
			member.Value = jsonio.MustMarshal(duration.Seconds())
		}
		return
	}
	if slices.Contains(inMilliseconds, name) || name == "timeout" && looksLikeMilliseconds(number) {
		member.Value = jsonio.MustMarshal(number / 1000)
	}
}

// looksLikeMilliseconds tells the unit of other agents' timeouts from ours. Models ask for 1800, 3600 or 7200
// seconds, but not for 5000 or 120000, and not for more than a day.
func looksLikeMilliseconds(timeout float64) bool {
	const day = 24 * 60 * 60
	return timeout > day || timeout >= 5000 && math.Mod(timeout, 1000) == 0
}

func repairFolder(object *jsonio.Object) {
	member := arguments.Only(*object, "cwd", "workdir", "workingdir", "workingdirectory", "directory", "dir", "dirpath", "folder", "cd")
	var dir, command string
	if member == nil || jsonio.Unmarshal(member.Value, &dir) != nil || jsonio.Unmarshal(object.Get("command"), &command) != nil {
		return
	}
	object.Delete(member.Key)
	_, controls := shell.ParseControl(command)
	changesFolder := dir != "" && dir != "." && dir != "./"
	if changesFolder && strings.TrimSpace(command) != "" && !controls {
		object.Set("command", jsonio.MustMarshal(inFolder(dir, command)))
	}
}

// inFolder returns a script that runs all of command in dir, or none of it.
func inFolder(dir, command string) string {
	cd := "cd " + pathWord(dir)
	if strings.ContainsAny(command, ";&|#\n") {
		return cd + " || exit; " + command
	}
	return cd + " && " + command
}

// pathWord returns a folder as one word that neither CDPATH nor an option of cd can claim. A leading "~" still works.
func pathWord(dir string) string {
	start := ""
	switch {
	case dir == "~":
		return dir
	case strings.HasPrefix(dir, "~/"):
		start = "~/"
		dir = dir[len(start):]
	case dir == "..", strings.HasPrefix(dir, "/"), strings.HasPrefix(dir, "./"), strings.HasPrefix(dir, "../"):
	case len(dir) > 2 && dir[1] == ':' && (dir[2] == '/' || dir[2] == '\\'): // It starts with a drive of Windows.
	default:
		dir = "./" + dir
	}
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./"
	if strings.Trim(dir, plain) == "" {
		return start + dir
	}
	return start + words.Quote(dir)
}
