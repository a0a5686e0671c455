//go:build linux

package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// TestUserWorkSurvives mixes at random the replies of two piths, a user's changes between and during their runs, restarts and rewinds.
// Each piece of text that anyone writes is a mark of its own, such as user17. The test holds pith to these properties:
//
//   - A reply leaves the files, and gives the results, that its calls would if they were run one by one.
//   - A write replaces no mark of the user's that the model has not been shown.
//   - Without a yes, no rewind, undo or redo removes a mark of the user's, and no rewind one of the other pith's.
//   - A rewind names each file that it changes, and each that still holds a mark of the prompts that it takes back.
//   - If nobody else has been at work, a rewind that leaves nothing gives the files as they were before the prompt.
//   - An undo straight after a rewind brings every file back, whatever was answered.
//
// The seed fixes all choices, and the same seed with a higher count runs the same projects first.
func TestUserWorkSurvives(t *testing.T) {
	t.Parallel()
	projects := setting(t, "PITH_WORK_PROJECTS", 10)
	seed := setting(t, "PITH_WORK_SEED", 1)
	tally := map[string]int{}
	for project := range projects {
		t.Run(fmt.Sprintf("seed %d project %d", seed, project), func(t *testing.T) {
			s := newSharedProject(t, rand.New(rand.NewPCG(uint64(seed), uint64(project))), tally)
			for range 40 {
				s.act()
				if t.Failed() {
					t.Fatalf("That came of:\n%s\nThe files are %s", strings.Join(s.story, "\n"), s.everything())
				}
			}
		})
	}
	t.Log(tally)
}

// sharedProject is a project in which a user and two piths work.
type sharedProject struct {
	*world
	random *rand.Rand
	tally  map[string]int
	story  []string
	piths  []*coworker
	marks  int
	// forfeited has the marks that were destroyed on purpose: by a command, by a write after reading, or with the user's yes.
	// A rewind may bring such a mark back, and an undo may then take it again.
	forfeited map[string]bool
	// redoable has the marks that went with a yes, and came back with an undo. That yes holds for a redo, and for no new rewind.
	redoable map[string]bool
	// unwatched has the marks that a program wrote into src while that was ignored.
	unwatched map[string]bool
}

// coworker is one of the piths.
type coworker struct {
	rewinder
	name string
	// shown has all the results that its model has got.
	shown string
	// starts has the moment of each prompt, by its text.
	starts map[string]moment
	// disturbances counts the times that someone else has been at work.
	disturbances int
}

// moment is how things stood before a prompt.
type moment struct {
	marks, disturbances int
	files               map[string]string
}

// Of these, .env is a secret, and x.log and data are ignored. Each file starts with a line for edit to find.
var (
	sharedFiles   = []string{"a", "b", "c", "src/d", "src/e", "lib/d", "data/f", "dataset/f", "x.log", ".env"}
	sharedFolders = []string{"src", "lib", "data", "dataset"}
	promptPattern = regexp.MustCompile(`prompt\d+\.`)
	markPattern   = regexp.MustCompile(`(user|first|second)(\d+)\.`)
)

func newSharedProject(t *testing.T, random *rand.Rand, tally map[string]int) *sharedProject {
	s := &sharedProject{
		world: newWorld(t), random: random, tally: tally,
		forfeited: map[string]bool{}, redoable: map[string]bool{}, unwatched: map[string]bool{},
	}
	s.write(".gitignore", "/data\n*.log\n")
	for _, name := range []string{"a", "b", "src/d", "src/e", "data/f", "x.log", ".env"} {
		s.write(name, "top\n"+s.mark("user")+"\n")
	}
	for _, name := range []string{"first", "second"} {
		s.piths = append(s.piths, &coworker{rewinder: s.rewinder("--session-id", name), name: name, starts: map[string]moment{}})
	}
	return s
}

func (s *sharedProject) tell(kind, format string, args ...any) {
	s.tally[kind]++
	s.story = append(s.story, kind+": "+fmt.Sprintf(format, args...))
}

func (s *sharedProject) mark(author string) string {
	s.marks++
	return fmt.Sprint(author, s.marks, ".")
}

func (s *sharedProject) pick(names []string) string { return names[s.random.IntN(len(names))] }

func (s *sharedProject) oneIn(n int) bool { return s.random.IntN(n) == 0 }

// marksIn counts each mark in the files.
func marksIn(files map[string]string) map[string]int {
	counts := map[string]int{}
	for _, content := range files {
		for _, mark := range markPattern.FindAllString(content, -1) {
			counts[mark]++
		}
	}
	return counts
}

// forfeit notes the marks of which a deliberate change has destroyed a copy.
func (s *sharedProject) forfeit(before, after map[string]string) {
	remaining := marksIn(after)
	for mark, count := range marksIn(before) {
		if remaining[mark] < count {
			s.forfeited[mark] = true
		}
	}
}

func (s *sharedProject) act() {
	c := s.piths[0]
	if s.oneIn(4) {
		c = s.piths[1]
	}
	switch n := s.random.IntN(20); {
	case n < 8:
		s.converse(c)
	case n < 11:
		script := s.usersScript("")
		s.tell("the user, while idle", "%s", script)
		s.runIn(s.dir, script)
	case n < 12:
		script := s.usersScript("")
		s.tell("the user, with !", "%s", script)
		before := filesIn(s.t, s.dir)
		c.p.shellOutput(script)
		s.forfeit(before, filesIn(s.t, s.dir))
	case n < 13:
		s.tell("restart", "%s", c.name)
		c.quit()
		c.rewinder = s.rewinder("--session-id", c.name)
	case n < 17:
		s.rewindSome(c)
	default:
		s.checkedRewind(c, s.pick([]string{"undo", "undo", "redo"}), leaveAlone)
	}
}

// runIn runs a script, which may fail, in the project or in a copy of it. It returns the output.
func (s *sharedProject) runIn(dir, script string) string {
	before := filesIn(s.t, dir)
	cmd := s.command("bash", "-c", script)
	cmd.Dir = dir
	output := s.finish(cmd).stdout
	s.forfeit(before, filesIn(s.t, dir))
	return output
}

func appendScript(name, mark string) string {
	return fmt.Sprintf("mkdir -p %s; [ -e %s ] || echo top >%[2]s; echo %s >>%[2]s", filepath.Dir(name), name, mark)
}

// usersScript returns a change of the user's. If a command of the model's is at work on a file, the user only edits another.
func (s *sharedProject) usersScript(busy string) string {
	s.disturb(nil)
	name := s.pick(slices.DeleteFunc(slices.Clone(sharedFiles), func(name string) bool { return name == busy }))
	switch n := s.random.IntN(10); {
	case n < 6 || busy != "":
		return appendScript(name, s.mark("user"))
	case n < 8: // as an editor saves
		return fmt.Sprintf("cp -p %s ../saved && echo %s >>../saved && mv ../saved %[1]s", name, s.mark("user"))
	case n < 9:
		return fmt.Sprintf("[ -e %[2]s ] || mv %[1]s %[2]s", name, s.pick(sharedFiles))
	}
	return "rm -f " + name
}

// plannedCall is a call of the model's.
type plannedCall struct {
	tool, path, text string
	// interruption, if set, is the user's script that runs while the command waits.
	interruption string
}

func (s *sharedProject) planCall(c *coworker) plannedCall {
	name := s.pick(sharedFiles)
	other := s.pick(sharedFiles)
	mark := s.mark(c.name)
	command := func(format string, args ...any) plannedCall {
		return plannedCall{tool: "bash", text: fmt.Sprintf(format, args...)}
	}
	switch s.random.IntN(19) {
	case 0, 1, 2:
		return plannedCall{tool: "write", path: name, text: "top\n" + mark + "\n"}
	case 3, 4, 5:
		return plannedCall{tool: "edit", path: name, text: "top\n" + mark}
	case 6, 7:
		return plannedCall{tool: "read", path: name}
	case 8:
		return command("cat %s", name)
	case 9, 10:
		return command("%s", appendScript(name, mark))
	case 11:
		return command("sh -c '%s'", appendScript(name, mark)) // pith cannot see what this one changes
	case 12:
		return command("cp %s %s", name, other)
	case 13:
		return command("mv %s %s", name, other)
	case 14:
		return command("[ -e %[2]s ] || mv %[1]s %[2]s", s.pick(sharedFolders), s.pick(sharedFolders))
	case 15:
		return command("rm -r %s", s.pick([]string{name, name, s.pick(sharedFolders)}))
	case 16:
		return command("%s", s.pick([]string{"echo /" + name + " >>.gitignore", "echo /src >>.gitignore", "rm .gitignore", "chmod 750 src"}))
	}
	waiting := command("%s", appendScript(name, mark))
	waiting.interruption = s.usersScript(name)
	return waiting
}

// converse sends a prompt, whose reply has several calls, and compares the outcome with running them one by one in a copy.
func (s *sharedProject) converse(c *coworker) {
	prompt := s.mark("prompt")
	c.starts[prompt] = moment{s.marks, c.disturbances, filesIn(s.t, s.dir)}
	s.disturb(c)
	s.tell("prompt", "%s to %s", prompt, c.name)
	var calls []plannedCall
	var deltas []string
	var interruptions []func()
	for i := range 1 + s.random.IntN(5) {
		call := s.planCall(c)
		calls = append(calls, call)
		arguments := record{"path": call.path}
		switch {
		case call.tool == "write":
			arguments["content"] = call.text
		case call.tool == "edit":
			arguments["oldText"] = "top"
			arguments["newText"] = call.text
		case call.interruption != "":
			wait, during := s.turnstile()
			arguments = record{"command": wait + "; " + call.text}
			interruptions = append(interruptions, func() { during(func() { s.runIn(s.dir, call.interruption) }) })
		case call.tool == "bash":
			arguments = record{"command": call.text}
		}
		deltas = append(deltas, Call(i, call.tool, JSON(arguments)))
	}
	reply, streaming, finish := Gate(Raw(Deltas(deltas...) + Finish("tool_calls")))
	s.model.Then(reply, Say("ok"))
	c.p.call("prompt", `"message":`+JSON(prompt))
	<-streaming
	if s.oneIn(3) {
		script := s.usersScript("")
		s.tell("the user, while the model streams", "%s", script)
		s.runIn(s.dir, script)
	}
	replica := filepath.Join(s.t.TempDir(), "replica")
	s.succeed(s.command("cp", "-a", s.dir, replica))
	from := len(c.p.seen)
	finish()
	for _, interrupt := range interruptions {
		interrupt()
	}
	c.p.until("type", "agent_settled")

	results := slices.DeleteFunc(slices.Clone(c.p.seen[from:]), func(r record) bool {
		return r.get("type") != "message_end" || r.get("message.role") != "toolResult"
	})
	for i, call := range calls {
		result := results[i].get("message.content.0.text")
		failed := results[i].get("message.isError") == "true"
		s.tell(call.tool, "%s %q (failed: %v)", call.path, call.text, failed)
		s.replay(c, replica, call, result, failed)
		if !failed {
			c.shown += result
		}
	}
	c.shown += JSON(results) // a refusal shows the file too, but too late for the other calls of its reply
	Equal(s.t, s.everything(), fmt.Sprintf("%q", filesIn(s.t, replica)))
}

// replay does in the copy what a call should have done, and checks its result.
func (s *sharedProject) replay(c *coworker, replica string, call plannedCall, result string, failed bool) {
	path := filepath.Join(replica, call.path)
	content, err := os.ReadFile(path)
	exists := err == nil
	switch call.tool {
	case "bash":
		if call.interruption != "" {
			s.tell("the user, while that command runs", "%s", call.interruption)
			s.runIn(replica, call.interruption)
		}
		Contains(s.t, result, strings.TrimSpace(s.runIn(replica, call.text)))
		rules, _ := os.ReadFile(filepath.Join(replica, ".gitignore")) // it may have been removed
		if strings.HasPrefix(call.text, "sh -c") && strings.Contains(call.text, "src/") && strings.Contains(string(rules), "/src\n") {
			s.unwatched[markPattern.FindString(call.text)] = true
		}
	case "read":
		Equal(s.t, failed, !exists)
		Contains(s.t, result, markPattern.FindAllString(string(content), -1)...)
	case "edit":
		Equal(s.t, failed, !exists)
		if exists {
			NoError(s.t, os.WriteFile(path, []byte(strings.Replace(string(content), "top", call.text, 1)), 0o666))
		}
	case "write":
		if failed {
			s.tally["write refused"]++
			Equal(s.t, exists, true)
			return
		}
		for _, mark := range markPattern.FindAllString(string(content), -1) {
			if !strings.HasPrefix(mark, c.name) && !strings.Contains(c.shown, mark) {
				s.t.Errorf("the write of %s has destroyed %s, which the model never saw", call.path, mark)
			}
			s.forfeited[mark] = true
		}
		NoError(s.t, os.MkdirAll(filepath.Dir(path), 0o777))
		NoError(s.t, os.WriteFile(path, []byte(call.text), 0o666))
	}
}

// rewindSome goes back a few prompts.
func (s *sharedProject) rewindSome(c *coworker) {
	prompts := promptPattern.FindAllString(c.p.call("get_messages", "").get("data.messages"), -1)
	if len(prompts) == 0 {
		return
	}
	n := 1 + s.random.IntN(min(len(prompts), 4))
	start := c.starts[prompts[len(prompts)-n]]
	before := s.everything()
	forfeited := maps.Clone(s.forfeited)
	undisturbed := c.disturbances == start.disturbances
	said := s.checkedRewind(c, fmt.Sprint(n), s.pick([]string{leaveAlone, leaveAlone, "nonsense", takeBack}))
	for name, content := range filesIn(s.t, s.dir) {
		for _, match := range markPattern.FindAllStringSubmatch(content, -1) {
			number, _ := strconv.Atoi(match[2])
			// pith does not look into ignored folders, nor at what others copy into a secret or ignored file.
			unseen := s.isIgnored(name) || s.unwatched[match[0]] || !undisturbed && (name == ".env" || name == "x.log")
			if match[1] == c.name && number > start.marks && !namesFile(said, name) && !unseen {
				s.t.Errorf("%s still has %s, and is not named", name, match[0])
			}
		}
	}
	if undisturbed {
		s.tally["rewinds with no change by others"]++
		Lacks(s.t, said, "outside this session's calls")
		if !strings.Contains(said, "Not taken back") && !strings.Contains(said, "Left, since") {
			Equal(s.t, s.notIgnored(filesIn(s.t, s.dir)), s.notIgnored(start.files))
		}
	}
	if s.oneIn(3) {
		s.checkedRewind(c, "undo", "")
		Equal(s.t, s.everything(), before)
		for mark := range s.forfeited {
			if !forfeited[mark] && strings.HasPrefix(mark, "user") {
				delete(s.forfeited, mark)
				s.redoable[mark] = true
			}
		}
	}
}

func (s *sharedProject) isIgnored(name string) bool {
	rules, _ := os.ReadFile(s.path(".gitignore")) // the model may have removed it
	folder, _, _ := strings.Cut(name, "/")
	return slices.Contains(strings.Fields(string(rules)), "/"+folder)
}

func (s *sharedProject) notIgnored(files map[string]string) string {
	files = maps.Clone(files)
	maps.DeleteFunc(files, func(name, _ string) bool { return s.isIgnored(name) })
	return fmt.Sprintf("%q", files)
}

// disturb notes that someone other than this pith may have changed a file. For the user, it is nil.
func (s *sharedProject) disturb(by *coworker) {
	for _, c := range s.piths {
		if c != by {
			c.disturbances++
		}
	}
}

// namesFile reports whether a rewind's report names a file, or the folder that it is in.
func namesFile(said, name string) bool {
	words := strings.Fields(strings.ReplaceAll(said, ",", " "))
	return slices.Contains(words, name) || slices.Contains(words, filepath.Dir(name)+"/")
}

// checkedRewind gives one answer to every question; "" is for a rewind that must ask none.
func (s *sharedProject) checkedRewind(c *coworker, args, answer string) (said string) {
	s.disturb(c)
	if args == "undo" || args == "redo" {
		s.disturb(nil) // after a restart, it may be the other pith's
	}
	before := filesIn(s.t, s.dir)
	asked := ""
	said, ok := c.rewindAnswering(args, func(question string) string {
		asked += question + "\n"
		s.tally[strings.Split(question, "\n")[0]]++
		return answer
	})
	s.tell("rewind", "%s by %s, who answers %q to %q and is told %q", args, c.name, answer, asked, said)
	if !ok {
		Contains(s.t, said, "there is nothing to")
	}
	if answer == "" {
		Equal(s.t, asked, "")
	}
	after := filesIn(s.t, s.dir)
	remaining := marksIn(after)
	for name, content := range before {
		for _, mark := range markPattern.FindAllString(content, -1) {
			// After a restart, an undo or a redo may be that of the other pith's rewind.
			others := strings.HasPrefix(mark, "user") || !strings.HasPrefix(mark, c.name) && args != "undo" && args != "redo"
			switch {
			case remaining[mark] > 0 || s.forfeited[mark] || !others:
			case s.redoable[mark] && (args == "undo" || args == "redo"):
			case answer == takeBack && namesFile(asked, name):
				s.forfeited[mark] = true
			default:
				s.t.Errorf("%s in %s is lost", mark, name)
			}
		}
	}
	for mark, count := range marksIn(before) {
		// Its author has taken this mark back, so a copy that the other pith made is that one's to take back.
		if strings.HasPrefix(mark, c.name) && remaining[mark] > 0 && remaining[mark] < count {
			s.forfeited[mark] = true
		}
	}
	if answer == takeBack && asked != "" {
		s.forfeit(before, after)
	}
	all := maps.Clone(before)
	maps.Copy(all, after)
	for name, content := range all {
		if before[name] != after[name] && !strings.HasPrefix(content, "d") && !namesFile(said, name) {
			s.t.Errorf("%s has changed, and is not named", name)
		}
	}
	return said
}
