//go:build linux

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"

	. "github.com/pith/pith/internal/testkit"
)

// slotWorld is a user whose default model is tiny.gguf, run by one build of llama-server.
type slotWorld struct {
	*world
	program string
	newest  bool
}

// withSavedSlots runs a test with the llama-server on PATH. Its prompt cache is off, so that all that is reused comes from a slot.
func withSavedSlots(t *testing.T, test func(*testing.T, slotWorld)) {
	w := slotWorld{world: localWorld(t), newest: LlamaIsNewest(t)}
	w.program, _ = exec.LookPath("llama-server") // localWorld has found it
	w.env = append(w.env, "PATH="+w.path("~/bin")+":"+os.Getenv("PATH"), "LLAMA_ARG_CACHE_RAM=0")
	w.installServer("")
	w.serveWith()
	w.configure("")
	test(t, w)
}

// installServer puts a script on PATH that runs a line of shell, and then the build.
func (w slotWorld) installServer(line string) {
	w.write("~/bin/llama-server", fmt.Sprintf("#!/bin/sh\n%s\nexec %s \"$@\"\n", line, w.program))
	NoError(w.t, os.Chmod(w.path("~/bin/llama-server"), 0o700))
}

func (w slotWorld) serveWith(args ...string) {
	w.write("~/.pith/local-models.json", fmt.Sprintf(`{"tiny":{"file":%q,"args":%s}}`, w.path("tiny.gguf"), JSON(append([]string{"--offline"}, args...))))
}

// configure writes the settings, with more of them if they are given after a comma.
func (w slotWorld) configure(more string) {
	w.write("~/.pith/settings.json", `{"defaultProvider":"gguf","defaultModel":"tiny","retry":{"baseDelayMs":1}`+more+`}`)
}

// reading is the server's count of the prompt tokens that it reused and read for one reply.
type reading struct{ reused, read int }

func lastReading(t testing.TB, events []record) reading {
	t.Helper()
	var last reading
	for _, e := range events {
		if e.get("message.role") == "assistant" && e.get("message.timings") != "null" {
			last.reused, _ = strconv.Atoi(e.get("message.timings.cache_n"))
			last.read, _ = strconv.Atoi(e.get("message.timings.prompt_n"))
		}
	}
	if last.read == 0 {
		t.Fatalf("no reply has timings: %s", JSON(events))
	}
	return last
}

// once runs pith for one prompt, and waits until its server has ended.
func (w slotWorld) once(args ...string) reading {
	w.t.Helper()
	o := w.pith(append([]string{"--mode", "json"}, args...)...)
	Contains(w.t, o.stdout, TinyText)
	Lacks(w.t, o.stdout+o.stderr, "auto_retry", "cannot")
	w.runs(0)
	return lastReading(w.t, parseRecords(w.t, o.stdout))
}

func (p *process) readingOf(prompt string) reading {
	p.t.Helper()
	from := len(p.seen)
	p.prompt(prompt)
	return lastReading(p.t, p.seen[from:])
}

func (p *process) quitsCleanly() {
	p.t.Helper()
	NoError(p.t, p.stdin.Close())
	Equal(p.t, p.wait(), 0)
}

// bulky returns a prompt of some 2000 tokens that starts with a word.
func bulky(word string) string { return strings.Repeat(word+" ", 2000/(len(word)+1)) + "." }

// isOnlyThePrompt checks that the server read a short prompt, and none of the conversation before it.
func (r reading) isOnlyThePrompt(t testing.TB) {
	t.Helper()
	if r.read > 40 || r.reused < 2000 {
		t.Fatalf("want only the new prompt to be read, got %+v", r)
	}
}

func (w slotWorld) savedSlots() []string {
	paths, err := filepath.Glob(w.path("~/.pith/slots/*.bin"))
	NoError(w.t, err)
	return paths
}

func TestContinuingReadsOnlyTheNewPrompt(t *testing.T) {
	for name, model := range map[string][]byte{
		"plain": TinyModel(), "hybrid": TinyHybridModel(), "sliding window": TinySlidingModel(), "drafting": TinyModelWithHead(),
	} {
		t.Run(name, func(t *testing.T) {
			withSavedSlots(t, func(t *testing.T, w slotWorld) {
				w.write("tiny.gguf", string(model))
				Equal(t, w.once(bulky("one")).reused, 0)
				for _, prompt := range []string{"two", "three"} {
					continued := w.once("-c", prompt)
					// The old build leaves drafted tokens after the reply, and has no checkpoint to get back before them.
					if w.newest || name != "drafting" {
						continued.isOnlyThePrompt(t)
					}
				}
				Equal(t, len(w.savedSlots()), 1)

				// To go back to the system prompt, all but the plain model need a checkpoint, which the old build does not save.
				fresh := w.once("hi")
				if (w.newest || name == "plain") && fresh.read > 40 {
					t.Errorf("a new session did not gain the system prompt: %+v", fresh)
				}
			})
		})
	}
}

func TestEachRecentSessionFindsItsSlot(t *testing.T) {
	withSavedSlots(t, func(t *testing.T, w slotWorld) {
		first := w.once("--session-id", "a", bulky("apples"))
		second := w.once("--session-id", "b", bulky("beans"))
		if start := first.read - 2100; second.reused < start {
			t.Errorf("a new session did not gain the %d tokens of the system prompt: %+v", start, second)
		}
		other := slotWorld{world: new(*w.world)}
		other.dir = t.TempDir()
		other.once("--session-id", "a", bulky("cherries"))

		w.once("--session", "a", "more").isOnlyThePrompt(t)
		other.once("-c", "more").isOnlyThePrompt(t)
		w.once("--fork", "b", "--session-id", "fork", "more").isOnlyThePrompt(t)

		p := w.start("--mode", "rpc")
		p.readingOf(bulky("dates"))
		dates := p.call("get_state", "").get("data.sessionFile")
		for _, path := range w.sessions() {
			p.call("switch_session", `"sessionPath":`+JSON(path))
			p.readingOf("more").isOnlyThePrompt(t)
		}
		p.call("new_session", "")
		p.readingOf("hi")
		p.quitsCleanly()
		w.runs(0)
		w.once("--session", dates, "more").isOnlyThePrompt(t)
	})
}

func TestSlotIsSavedBeforeAnotherConversationTakesIt(t *testing.T) {
	t.Run("a hook's question", func(t *testing.T) {
		withSavedSlots(t, func(t *testing.T, w slotWorld) {
			w.write("~/.claude/settings.json", `{"hooks":{"Stop":[{"hooks":[{"type":"prompt","prompt":"Is it done?"}]}]}}`)
			w.once(bulky("one"))
			Contains(t, ReadFile(t, w.session()), `"hook"`)
			w.once("-c", "two").isOnlyThePrompt(t)
		})
	})
	t.Run("a subagent", func(t *testing.T) {
		withSavedSlots(t, func(t *testing.T, w slotWorld) {
			w.write("~/.claude/skills/look/SKILL.md", "---\nname: look\ndescription: Looks.\ncontext: fork\n---\nLook around.")
			w.once(bulky("one"))
			p := w.start("--mode", "rpc", "-c")
			p.readingOf("two").isOnlyThePrompt(t)
			after := p.readingOf("/look")
			if after.read > 500 {
				t.Errorf("the conversation was read again after the subagent: %+v", after)
			}
			p.quitsCleanly()
			w.runs(0)
			Contains(t, ReadFile(t, w.session()), `"subagent"`)
			Equal(t, len(w.savedSlots()), 1)
			w.once("-c", "three").isOnlyThePrompt(t)
		})
	})
	t.Run("a summary", func(t *testing.T) {
		withSavedSlots(t, func(t *testing.T, w slotWorld) {
			w.configure(`,"compaction":{"keepRecentTokens":10}`)
			p := w.start("--mode", "rpc")
			first := p.readingOf(bulky("one"))
			p.readingOf("two")
			p.call("compact", "")
			p.quitsCleanly()
			w.runs(0)
			if after := w.once("-c", bulky("three")); after.reused < first.read-2100 {
				t.Errorf("the system prompt was read again after the summary: %+v", after)
			}
			w.once("-c", "four").isOnlyThePrompt(t)
		})
	})
}

func TestTwoPithsOnOneServerKeepTheirSlots(t *testing.T) {
	for _, slots := range []string{"1", "2"} {
		t.Run(slots+" slots", func(t *testing.T) {
			withSavedSlots(t, func(t *testing.T, w slotWorld) {
				w.serveWith("--parallel", slots)
				a := w.start("--mode", "rpc", "--session-id", "a")
				b := w.start("--mode", "rpc", "--session-id", "b")
				secret := w.start("--mode", "rpc", "--no-session")
				a.call("prompt", `"message":`+JSON(bulky("apples")))
				if slots == "1" {
					b.readingOf(bulky("beans"))
					a.until("type", "agent_settled")
				} else { // a slot that is at work when the request comes is not saved, and the server may still choose it
					a.until("type", "agent_settled")
					b.readingOf(bulky("beans"))
				}
				for range 2 {
					a.readingOf("more").isOnlyThePrompt(t)
					b.readingOf("more").isOnlyThePrompt(t)
				}
				a.quitsCleanly()
				secret.readingOf(bulky("secrets"))
				b.quitsCleanly()
				secret.quitsCleanly()
				w.runs(0)
				Equal(t, len(w.savedSlots()), 2)
				w.once("--session", "a", "more").isOnlyThePrompt(t)
				w.once("--session", "b", "more").isOnlyThePrompt(t)
			})
		})
	}
}

func TestSuspendedPithDoesNotHoldUpAnother(t *testing.T) {
	w := slotWorld{world: localWorld(t)}
	w.serveWith()
	w.configure("")
	p := w.start("--mode", "rpc")
	p.readingOf(bulky("one"))
	secret := w.start("--mode", "rpc", "--no-session")
	secret.call("get_state", "")

	// The test holds the ledger as a pith would that was suspended while its request waited.
	locks, _ := filepath.Glob(w.path("~/.pith/servers/*/slots.lock"))
	ledger := flock.New(locks[0])
	NoError(t, ledger.Lock())
	secret.readingOf("a secret")
	secret.readingOf("another")
	NoError(t, ledger.Close())
	Lacks(t, JSON(secret.seen), "auto_retry")

	p.quitsCleanly()
	secret.quitsCleanly()
	w.runs(0)
	Equal(t, len(w.savedSlots()), 0) // the slot no longer holds the session
}

func TestRestoringKeepsAnUnsavedConversationInThePromptCache(t *testing.T) {
	withSavedSlots(t, func(t *testing.T, w slotWorld) {
		w.serveWith("--cache-ram", "64")
		w.once("--system-prompt", "Be brief.", bulky("apples"))
		unsaved := w.start("--mode", "rpc", "--no-session", "--no-tools")
		unsaved.readingOf(bulky("beans"))
		w.start("--mode", "rpc", "--system-prompt", "Be brief.", "-c").readingOf("more").isOnlyThePrompt(t)
		unsaved.readingOf("more").isOnlyThePrompt(t)
	})
}

func TestSlotOutlastsASwitchOfModel(t *testing.T) {
	withSavedSlots(t, func(t *testing.T, w slotWorld) {
		w.write("two.gguf", string(TinyModel()))
		p := w.start("--mode", "rpc")
		p.readingOf(bulky("one"))
		p.call("prompt", `"message":"/local two.gguf"`)
		Equal(t, p.readingOf("two").reused, 0)
		p.call("set_model", `"provider":"gguf","modelId":"tiny"`)
		if back := p.readingOf("three"); back.read > 150 {
			t.Errorf("want only the other model's turn and the new prompt to be read, got %+v", back)
		}
	})
}

func TestSlotOfAKilledPithIsSaved(t *testing.T) {
	withSavedSlots(t, func(t *testing.T, w slotWorld) {
		w.configure(`,"loopBreaker":{"enabled":false}`)
		w.write("tiny.gguf", string(EndlessModel()))
		p := w.start("--mode", "rpc")
		p.call("prompt", `"message":`+JSON(bulky("one")))
		p.until("assistantMessageEvent.type", "thinking_delta")
		NoError(t, p.cmd.Process.Kill())
		p.wait()
		w.runs(0)

		w.serveWith("--predict", "5")
		w.start("--mode", "rpc", "-c").readingOf("two").isAlmostAllReused(t)
	})
}

// isAlmostAllReused allows for a note about an interrupted reply.
func (r reading) isAlmostAllReused(t testing.TB) {
	t.Helper()
	if r.read > 400 {
		t.Fatalf("want the conversation to be reused, got %+v", r)
	}
}

func TestExitDoesNotWaitForTheSave(t *testing.T) {
	// stall leaves a keeper that cannot finish its save, and returns the server that it waits for.
	stall := func(t *testing.T, w slotWorld) (pid int) {
		p := w.start("--mode", "rpc")
		p.readingOf(bulky("one"))
		pid, _ = w.ownServer()
		NoError(t, syscall.Kill(pid, syscall.SIGSTOP))
		t.Cleanup(func() { _ = syscall.Kill(pid, syscall.SIGCONT) })
		p.quitsCleanly()
		Equal(t, len(w.savedSlots()), 0)
		return pid
	}
	// awaitShare waits until a pith has its share in a server.
	awaitShare := func(t *testing.T, p *process) {
		share := fmt.Sprintf(" READ %d ", p.cmd.Process.Pid)
		for end := time.Now().Add(patience); !strings.Contains(strings.Join(strings.Fields(ReadFile(t, "/proc/locks")), " "), share); {
			if time.Now().After(end) {
				t.Fatal("pith took no share in a server")
			}
			time.Sleep(10 * time.Millisecond)
		}
	}
	t.Run("the same model is still loaded", func(t *testing.T) {
		withSavedSlots(t, func(t *testing.T, w slotWorld) {
			pid := stall(t, w)
			next := w.start("--mode", "rpc", "-c")
			awaitShare(t, next)
			NoError(t, syscall.Kill(pid, syscall.SIGCONT))
			next.readingOf("two").isOnlyThePrompt(t)
			same, _ := w.ownServer()
			Equal(t, same, pid)
			next.quitsCleanly()
			w.runs(0)
			w.once("-c", "three").isOnlyThePrompt(t)
		})
	})
	t.Run("another model waits for the memory", func(t *testing.T) {
		withSavedSlots(t, func(t *testing.T, w slotWorld) {
			w.installServer(`case "$*" in *two.gguf*) ls ~/.pith/slots > ~/seen;; esac`)
			pid := stall(t, w)
			next := w.with("two.gguf", string(TinyModel())).start("--mode", "rpc", "--model", "two.gguf")
			awaitShare(t, next)
			NoError(t, syscall.Kill(pid, syscall.SIGCONT))
			next.answers()
			Contains(t, w.read("~/seen"), ".bin")
		})
	})
}

func TestSavedSlotThatDoesNotFitIsPassedOver(t *testing.T) {
	damage := func(change func(content string) string) func(slotWorld) {
		return func(w slotWorld) {
			path := w.savedSlots()[0]
			NoError(w.t, os.WriteFile(path, []byte(change(ReadFile(w.t, path))), 0o600))
		}
	}
	for name, change := range map[string]func(slotWorld){
		"half a file":       damage(func(content string) string { return content[:len(content)/2] }),
		"not a slot":        damage(func(content string) string { return strings.Repeat("x", len(content)) }),
		"no folder":         func(w slotWorld) { NoError(w.t, os.RemoveAll(w.path("~/.pith/slots"))) },
		"a new model file":  func(w slotWorld) { w.write("tiny.gguf", string(TinyModel())+strings.Repeat("\x00", 32)) },
		"a new build":       func(w slotWorld) { w.installServer("# updated") },
		"another window":    func(w slotWorld) { w.serveWith("-c", "30000") },
		"another type":      func(w slotWorld) { w.serveWith("--cache-type-k", "q8_0") },
		"another RoPE base": func(w slotWorld) { w.env = append(w.env, "LLAMA_ARG_ROPE_FREQ_BASE=5000") },
	} {
		t.Run(name, func(t *testing.T) {
			withSavedSlots(t, func(t *testing.T, w slotWorld) {
				w.once(bulky("one"))
				change(w)
				Equal(t, w.once("-c", "two").reused, 0)
				w.once("-c", "three").isOnlyThePrompt(t)
			})
		})
	}
}

func TestSavedSlotOutlastsSettingsThatDoNotConcernIt(t *testing.T) {
	withSavedSlots(t, func(t *testing.T, w slotWorld) {
		w.once(bulky("one"))
		w.serveWith("--temp", "0.3", "-t", "2", "--ubatch-size", "128")
		w.env = append(w.env, "LLAMA_ARG_TOP_K=7")
		w.once("-c", "two").isOnlyThePrompt(t)
	})
}

func TestUsersOwnSlotFolderIsLeftAlone(t *testing.T) {
	withSavedSlots(t, func(t *testing.T, w slotWorld) {
		folder := t.TempDir()
		w.serveWith("--slot-save-path", folder)
		w.once("hi")
		files, err := os.ReadDir(folder)
		NoError(t, err)
		Equal(t, len(files)+len(w.savedSlots()), 0)
	})
}

func TestFailedSaveKeepsTheSlotBefore(t *testing.T) {
	withSavedSlots(t, func(t *testing.T, w slotWorld) {
		w.installServer(`if [ -e ~/full ]; then trap '' XFSZ; ulimit -f 200; fi`)
		w.once(bulky("one"))
		w.write("~/full", "")
		w.once("-c", "two").isOnlyThePrompt(t)
		files, err := os.ReadDir(w.path("~/.pith/slots"))
		NoError(t, err)
		Equal(t, len(files), 2)
		logs, _ := filepath.Glob(w.path("~/.pith/servers/*/server.log"))
		Contains(t, ReadFile(t, logs[0]), "cannot save the slot")
		w.once("-c", "three").isAlmostAllReused(t)
	})
}

func TestSavedSlotsStayWithinTheirLimit(t *testing.T) {
	withSavedSlots(t, func(t *testing.T, w slotWorld) {
		// Without the tools, a slot takes some 0.4 MB.
		once := func(id, prompt string) reading {
			return w.once("--no-tools", "--system-prompt", bulky(id)[:1000], "--session-id", id, prompt)
		}
		w.configure(`,"savedSlots":{"maxSizeMB":1}`)
		once("a", bulky("apples"))
		once("b", bulky("beans"))
		once("a", "more").isOnlyThePrompt(t)
		once("c", bulky("cherries"))
		Equal(t, len(w.savedSlots()), 2)

		kept := JSON(w.savedSlots())
		once("huge", strings.Repeat(bulky("dates"), 5))
		Equal(t, JSON(w.savedSlots()), kept)
		once("a", "more").isOnlyThePrompt(t)
		Equal(t, once("b", "more").reused, 0)

		w.configure(`,"savedSlots":{"maxSizeMB":0}`)
		Equal(t, once("a", "more").reused, 0)
		Equal(t, len(w.savedSlots()), 0)
	})
}

func TestSavedSlotsArePrivateAndGoWithTheirSession(t *testing.T) {
	withSavedSlots(t, func(t *testing.T, w slotWorld) {
		w.once("--no-session", "hi")
		Equal(t, len(w.savedSlots()), 0)

		w.once("--session-id", "kept", bulky("one"))
		kept := w.savedSlots()
		for path, mode := range map[string]os.FileMode{kept[0]: 0o600, filepath.Dir(kept[0]): 0o700} {
			info, err := os.Stat(path)
			NoError(t, err)
			Equal(t, info.Mode().Perm(), mode)
		}
		before := ReadFile(t, kept[0])
		w.once("--no-session", "-c", "a secret").isOnlyThePrompt(t)
		Equal(t, ReadFile(t, kept[0]) == before, true)

		w.once("--session-id", "doomed", "hi")
		Equal(t, len(w.savedSlots()), 2)
		editor := w.start("acp")
		editor.ask("session/delete", `"sessionId":"doomed"`)
		editor.quitsCleanly()
		Equal(t, JSON(w.savedSlots()), JSON(kept))

		// This one is deleted by hand, while the server still has it in its slot.
		other := w.start("--mode", "rpc", "--no-session")
		other.call("get_state", "")
		w.pith("-c", "-p", "more")
		NoError(t, os.Remove(w.session()))
		other.quitsCleanly()
		w.runs(0)
		Equal(t, len(w.savedSlots()), 0)
	})
}

// slotTerminal is a shell in which pith is started and left several times.
type slotTerminal struct {
	*screen
	w slotWorld
}

func (w slotWorld) slotTerminal() slotTerminal {
	s := w.shell(100, 30)
	w.env = append(w.env, "PATH="+w.path("~/bin")+":"+os.Getenv("PATH")) // the shell has taken the server's script off it
	return slotTerminal{s, w}
}

// warmsUp starts pith, and returns when the server has finished the warm-up.
func (s slotTerminal) warmsUp(args string) {
	s.t.Helper()
	s.enter("clear; PATH=~/bin:$PATH pith " + args)
	s.await("the warm-up", func() bool {
		servers, _ := filepath.Glob(s.path("~/.pith/servers/*/server.json"))
		if len(servers) == 0 {
			return false
		}
		log, _ := os.ReadFile(filepath.Join(filepath.Dir(servers[0]), "server.log"))
		return strings.Contains(string(log), "stop processing")
	})
	s.shows("❯")
}

func (s slotTerminal) quits() {
	s.t.Helper()
	s.enter("/quit")
	s.w.runs(0)
	s.await("the shell", func() bool { return s.property("pane_current_command") == "bash" })
}

func TestTerminalContinuesAHybridModelFromItsSlot(t *testing.T) {
	withSavedSlots(t, func(t *testing.T, w slotWorld) {
		w.write("tiny.gguf", string(TinyHybridModel()))
		s := w.slotTerminal()
		w.once(bulky("one"))
		s.warmsUp("-c")
		s.enter("two")
		s.await("the reply", func() bool { return strings.Count(ReadFile(t, w.session()), TinyText) == 2 })
		s.clears("esc stops")
		s.quits()
		lastReading(t, parseRecords(t, ReadFile(t, w.session()))).isOnlyThePrompt(t)
		w.once("-c", "three").isOnlyThePrompt(t)
	})
}

func TestWarmUpAloneWritesNoSlotAgain(t *testing.T) {
	withSavedSlots(t, func(t *testing.T, w slotWorld) {
		inodes := func() string {
			var numbers []uint64
			for _, path := range w.savedSlots() {
				info, err := os.Stat(path)
				NoError(t, err)
				numbers = append(numbers, info.Sys().(*syscall.Stat_t).Ino)
			}
			return JSON(numbers)
		}
		s := w.slotTerminal()
		s.warmsUp("")
		s.asks("one", TinyText)
		s.quits()
		Equal(t, len(w.savedSlots()), 2) // the system prompt alone, and the session
		written := inodes()

		for _, args := range []string{"-c", ""} {
			s.warmsUp(args)
			s.quits()
			Equal(t, inodes(), written)
		}

		NoError(t, os.Remove(w.session()))
		w.once("hi").isOnlyThePrompt(t)
	})
}
