package eval

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/pith/pith/internal/config/disk"
)

// Arm is an agent's command, with the model that it gets.
type Arm struct {
	Name string
	// text is the command as the user wrote it.
	text string
	// words are the command, less the flags that choose the model. The word at programAt names the agent.
	words     []string
	programAt int
	// program is the agent's file, or "" for this pith.
	program string
	// provider and pattern choose the model, as pith's flags do.
	provider, pattern string
	// inputs are the files and folders that the command names.
	inputs []string
}

// ParseArms reads the values of --arm. Each arm that names no model is tried with each of the models.
// Without any value, the one arm is this pith.
func ParseArms(specs, models []string) ([]Arm, error) {
	if len(specs) == 0 {
		specs = []string{"pith"}
	}
	var arms []Arm
	for _, spec := range specs {
		arm, err := parseArm(spec)
		if err != nil {
			return nil, fmt.Errorf("--arm %q: %w", spec, err)
		}
		if arm.pattern != "" || len(models) == 0 {
			arms = append(arms, arm)
			continue
		}
		for _, pattern := range models {
			withModel := arm
			withModel.pattern = pattern
			if len(models) > 1 {
				withModel.Name += " " + pattern
			}
			arms = append(arms, withModel)
		}
	}
	for i, arm := range arms {
		if slices.ContainsFunc(arms[:i], func(earlier Arm) bool { return earlier.Name == arm.Name }) {
			return nil, fmt.Errorf("two arms are named %q; give each a name of its own, as in --arm 'NAME=COMMAND'", arm.Name)
		}
	}
	return arms, nil
}

func parseArm(spec string) (arm Arm, err error) {
	arm.text = strings.TrimSpace(spec)
	if name, command, ok := strings.Cut(arm.text, "="); ok && isName(name) {
		arm.Name = name
		arm.text = strings.TrimSpace(command)
	}
	if strings.HasPrefix(arm.text, "-") {
		arm.text = "pith " + arm.text
	}
	arm.words, err = splitCommand(arm.text)
	if err != nil {
		return arm, err
	}
	if err := arm.findProgram(); err != nil {
		return arm, err
	}
	if arm.Name == "" && len(arm.words) == 1 {
		arm.Name = filepath.Base(arm.words[0])
	}
	// The words would not do for a name, since a variable in them may hold a key.
	arm.Name = cmp.Or(arm.Name, arm.text)
	if !arm.takesPithsFlags() {
		arm.findScripts()
		return arm, nil
	}
	return arm, arm.readFlags()
}

func isName(text string) bool {
	foreign := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._+-", r)
	}
	return text != "" && text[0] != '-' && !strings.ContainsFunc(text, foreign)
}

// splitCommand reads words as a shell does, with quotes, ~ and variables. It runs nothing.
func splitCommand(text string) ([]string, error) {
	const remedy = "give one command with its arguments, and put anything more into a script"
	var parsed []*syntax.Word
	for word, err := range syntax.NewParser().WordsSeq(strings.NewReader(text)) {
		if err != nil {
			return nil, fmt.Errorf("%w; %s", err, remedy)
		}
		parsed = append(parsed, word)
	}
	words, err := expand.Fields(&expand.Config{Env: expand.FuncEnviron(os.Getenv)}, parsed...)
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, remedy)
	}
	if len(words) == 0 {
		return nil, errors.New("it has no command; write pith with any flags, or another agent's command")
	}
	return words, nil
}

// findProgram looks past "env NAME=value", which sets variables for the agent.
func (a *Arm) findProgram() error {
	for a.words[0] == "env" && a.programAt < len(a.words)-1 {
		a.programAt++
		if !strings.Contains(a.words[a.programAt], "=") {
			break
		}
	}
	name := a.words[a.programAt]
	if name == "pith" {
		return nil
	}
	program, err := exec.LookPath(name)
	if err != nil {
		return fmt.Errorf("there is no program %s; install it, or give its path. For a model, write 'pith --model %[1]s'", name)
	}
	a.program, err = filepath.Abs(program)
	return err
}

// isPith reports whether the agent is this pith or another build of it.
func (a *Arm) isPith() bool {
	return a.program == "" || strings.HasPrefix(filepath.Base(a.program), "pith")
}

func (a *Arm) takesPithsFlags() bool { return a.isPith() || filepath.Base(a.program) == "pi" }

// readFlags takes out the flags that choose a model, and finds the files that other flags name.
func (a *Arm) readFlags() error {
	kept := slices.Clone(a.words[:a.programAt+1])
	rest := a.words[a.programAt+1:]
	for len(rest) > 0 {
		word := rest[0]
		rest = rest[1:]
		flag, value, joined := strings.Cut(word, "=")
		if reason := refusedFlag(flag); reason != "" {
			return fmt.Errorf("an arm cannot have %s, since %s", flag, reason)
		}
		if flag != "--model" && flag != "--provider" && !namesFile(flag) {
			kept = append(kept, word)
			continue
		}
		if !joined {
			if len(rest) == 0 {
				return fmt.Errorf("%s needs a value", flag)
			}
			value = rest[0]
			rest = rest[1:]
		}
		switch {
		case flag == "--model":
			a.pattern = value
		case flag == "--provider":
			a.provider = value
		case flag == "--overlay" && disk.Exists(value):
			if err := a.addOverlayFiles(value); err != nil {
				return err
			}
			kept = append(kept, flag, a.addInput(value))
		case disk.Exists(value):
			kept = append(kept, flag, a.addInput(value))
		case strings.HasSuffix(flag, "system-prompt"):
			kept = append(kept, flag, value)
		default:
			return fmt.Errorf("%s: there is no file or folder %s, and nothing is downloaded during a run", flag, value)
		}
	}
	a.words = kept
	return nil
}

// addOverlayFiles names an overlay's files one by one. If one were a link that leads out of the sandbox, or lay in a hidden
// folder, the agent would run without it and not complain.
func (a *Arm) addOverlayFiles(dir string) error {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return fmt.Errorf("--overlay: %s is not a folder; name the folder that has the settings.json", dir)
	}
	for _, name := range []string{"settings.json", "instructions.md", "mcp.json"} {
		if file := filepath.Join(dir, name); disk.Exists(file) {
			a.addInput(file)
		}
	}
	return nil
}

// keepsThinkingLevel reports whether the agent is sure to think at the level in the settings that it is given.
func (a *Arm) keepsThinkingLevel() bool {
	mayChange := func(word string) bool { return word == "--overlay" || strings.HasPrefix(word, "--thinking") }
	return a.takesPithsFlags() && !slices.ContainsFunc(a.words, mayChange)
}

func namesFile(flag string) bool {
	flags := []string{"--overlay", "--skill", "--prompt-template", "--extension", "-e", "--system-prompt", "--append-system-prompt"}
	return slices.Contains(flags, flag)
}

// refusedFlag returns why a flag cannot work in an arm, or "".
func refusedFlag(flag string) string {
	switch flag {
	case "--api-key":
		return "keys stay outside the sandbox; put the key into models.json"
	case "--sandbox":
		return "the whole agent runs in the sandbox already"
	case "--agent-dir":
		return "each run gets a folder of its own; give an arm its settings with --overlay"
	case "--models":
		return "it gets one model; choose that with --model"
	}
	return ""
}

// findScripts notes the files that another agent's command names by a path, as in "node ./agent.js".
func (a *Arm) findScripts() {
	for i := a.programAt + 1; i < len(a.words); i++ {
		info, err := os.Stat(a.words[i])
		if err == nil && info.Mode().IsRegular() && strings.Contains(a.words[i], "/") {
			a.words[i] = a.addInput(a.words[i])
		}
	}
}

// addInput returns the path by which the sandbox shows a file.
func (a *Arm) addInput(path string) string {
	path = disk.Canonical(path)
	a.inputs = append(a.inputs, path)
	return path
}
