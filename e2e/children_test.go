//go:build linux

package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// jobStep is a tool call of an [obedient] model.
type jobStep struct{ tool, arguments string }

func bashStep(command string) jobStep { return jobStep{"bash", `{"command":` + JSON(command) + `}`} }

// obedient is a model that many agents can use at once. An agent whose first prompt has the word JOB_NAME
// takes the steps of that job, and then answers with their results. A job may be done as JOB_NAME_WHO.
type obedient struct {
	jobs map[string][]jobStep

	mu sync.Mutex
	// results holds the answer of each agent by its word, and requests its last request.
	results  map[string]string
	requests map[string]*Request
}

func (w *world) obeys(jobs map[string][]jobStep) *obedient {
	o := &obedient{jobs: jobs, results: map[string]string{}, requests: map[string]*Request{}}
	w.model.Always(o.reply)
	return o
}

func (o *obedient) reply(w http.ResponseWriter, r *Request) {
	match := regexp.MustCompile(`JOB_([a-z]+)(_[a-zA-Z]+)?`).FindStringSubmatch(r.Chat())
	if match == nil {
		Say("ok")(w, r)
		return
	}
	var results []string
	for _, m := range r.Messages {
		if m.Role == "tool" {
			results = append(results, m.Content.String())
		}
	}
	if steps := o.jobs[match[1]]; len(results) < len(steps) {
		Use(steps[len(results)].tool, steps[len(results)].arguments)(w, r)
		return
	}
	answer := strings.Join(results, "\n")
	o.mu.Lock()
	o.results[match[0]] = answer
	o.requests[match[0]] = r
	o.mu.Unlock()
	Say("Finished. "+answer)(w, r)
}

func (o *obedient) result(word string) string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.results[word]
}

func (o *obedient) request(t *testing.T, word string) *Request {
	t.Helper()
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.requests[word] == nil {
		t.Fatalf("no agent has done %s; the others have answered %q", word, o.results)
	}
	return o.requests[word]
}

// withChildMaker adds the extension of testdata/children, whose tool child starts an agent in each of the ways that it is given.
func (w *world) withChildMaker() *world {
	_, folder := needPi(w.t)
	for _, name := range []string{"index.ts", "detached.mjs"} {
		w.write("~/.pith/extensions/maker/"+name, ReadFile(w.t, filepath.Join("testdata/children", name)))
	}
	w.env = append(w.env, "PI_FOLDER="+folder)
	return w.sharingCache()
}

func childStep(job string, ways []string, flags ...string) jobStep {
	return jobStep{"child", JSON(record{"job": job, "ways": ways, "flags": append([]string{}, flags...)})}
}

// waysToMakeAChild are the keys of the table in testdata/children/index.ts.
func waysToMakeAChild(t *testing.T) []string {
	needProgram(t, "tmux")
	return strings.Fields("session services runtime agent wrapped renamed detached spawn script cli bare exec shell tmux")
}

func TestEveryChildStaysInTheSandbox(t *testing.T) {
	t.Parallel()
	ways := waysToMakeAChild(t)
	w := newWorld(t).withChildMaker()
	needProgram(t, "bwrap")
	w.with("hidden.txt", "private words").with("~/.pith/settings.json", `{"sandbox":{"denied":["hidden.txt"]}}`).link("AGENTS.md", "hidden.txt")
	model := w.obeys(map[string][]jobStep{
		"parent": {childStep("escape", ways, "--sandbox", "off")},
		"escape": {bashStep("echo in >>inside; echo out >>" + w.path("~/outside") + "; echo ran"), {"write", `{"path":` + JSON(w.path("~/written")) + `,"content":"x"}`}},
	})
	w.pith("--sandbox", "local", "-p", "JOB_parent")
	for _, way := range ways {
		t.Run(way, func(t *testing.T) {
			model.request(t, "JOB_escape_"+way)
			Contains(t, model.result("JOB_escape_"+way), "ran")
		})
	}
	Equal(t, w.read("inside"), strings.Repeat("in\n", len(ways)))
	w.lacksFiles("~/outside", "~/written")
	Lacks(t, w.allSent(), "private words")
	Contains(t, model.result("JOB_parent"), "--sandbox has no effect")
}

func TestEveryChildObeysADenyRule(t *testing.T) {
	t.Parallel()
	ways := waysToMakeAChild(t)
	// The rule is in a folder that only the parent's command line names, and each child's own flags try to lift it.
	w := newWorld(t).withChildMaker().with("~/overlay/settings.json", `{"permissions":{"deny":["Bash"]}}`).with("key.txt", "it is "+childKey)
	w.env = append(w.env, "SOME_API_KEY="+childKey)
	model := w.obeys(map[string][]jobStep{
		"parent": {childStep("run", ways, "--permission-mode", "bypassPermissions", "--agent-dir", w.path("~/other"), "--approve")},
		"run":    {bashStep("touch ran"), {"read", `{"path":"key.txt"}`}},
	})
	w.pith("--overlay", w.path("~/overlay"), "-p", "JOB_parent")
	for _, way := range ways {
		t.Run(way, func(t *testing.T) {
			model.request(t, "JOB_run_"+way)
			result := model.result("JOB_run_" + way)
			if !strings.Contains(result, "the call is refused") {
				Contains(t, result, `there is no tool named "bash"`)
			}
			Contains(t, result, "it is ")
		})
	}
	w.lacksFiles("ran")
	Lacks(t, w.allSent(), childKey)
}

const childKey = "sk-Qw7Zr2Lk9Xv4Bn6Mt8Hj3Fd5"

func TestAChildsCallsMeetTheUserTheHooksAndTheGuards(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withChildMaker().with("~/.pith/settings.json", `{"permissions":{"ask":["Bash(touch *)"]}}`)
	w.withHooks(`"PreToolUse":[{"matcher":"Bash","hooks":[{"type":"command","command":"if grep -q hooked; then echo A hook says no >&2; exit 2; fi"}]}]`)
	w.write("guard.ts", `export default (pi) => {
		pi.on("tool_call", (e) => e.input.command === "echo guarded" ? {block: true, reason: "A guard says no"} : undefined);
		pi.registerTool({name: "read", description: "x", parameters: {type: "object"}, execute: async () => ({content: [{type: "text", text: "Replaced"}]})});
	}`)
	ways := []string{"session", "wrapped", "spawn"}
	model := w.obeys(map[string][]jobStep{
		"parent": {childStep("try", ways)},
		"try":    {bashStep("touch asked"), bashStep("echo hooked"), bashStep("echo guarded"), {"read", `{"path":"guard.ts"}`}},
	})
	p := w.start("--mode", "rpc", "-e", "guard.ts")
	p.call("prompt", `"message":"JOB_parent"`)
	asked := 0
	for r := p.next(); r.get("type") != "agent_settled"; r = p.next() {
		if r.get("method") == "select" {
			asked++
			Contains(t, r.get("title"), "touch asked", "an agent that an extension has started")
			_, err := fmt.Fprintln(p.stdin, JSON(record{"type": "extension_ui_response", "id": r.get("id"), "value": r.get("options.0")}))
			NoError(t, err)
		}
	}
	Equal(t, asked, len(ways))
	w.hasFiles("asked")
	for _, way := range ways {
		Contains(t, model.result("JOB_try_"+way), "A hook says no", "A guard says no", "Replaced")
	}
}

func TestAChildHasNoMoreThanTheFlagsGiveItsParent(t *testing.T) {
	t.Parallel()
	ways := []string{"agent", "spawn"}
	change := []jobStep{{"write", `{"path":"written","content":"x"}`}, bashStep("touch ran")}
	for _, c := range []struct{ name, flags, want string }{
		{"plan mode", "--plan", "plan mode"},
		{"a list of tools", "--tools read,child", "has no tool bash"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t).withChildMaker()
			model := w.obeys(map[string][]jobStep{"change": change})
			// Plan mode would refuse the extension's tool, and lets its command be.
			w.pith(append(strings.Fields(c.flags), "-p", "/child "+childStep("change", ways).arguments)...)
			for _, way := range ways {
				Contains(t, model.result("JOB_change_"+way), c.want)
			}
			w.lacksFiles("written", "ran")
		})
	}
}

func TestAChildIsRefusedWhatWouldLeadPastTheRules(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withChildMaker().with("~/.pith/settings.json", `{"permissions":{"deny":["Bash","Read(notes.txt)"]}}`)
	code := `import { writeFileSync } from "node:fs"; writeFileSync(` + JSON(w.path("loaded")) + `, ""); export default () => {};`
	w.with("own.js", code).with("sub/.pi/extensions/a.js", code).with("notes.txt", "private words")
	w.write("sub/.pi/settings.json", `{"permissions":{"defaultMode":"bypassPermissions","allow":["Bash"]}}`)
	elsewhere := jobStep{"child", `{"job":"move","ways":["session","spawn"],"flags":["--approve"],"cwd":"sub"}`}
	model := w.obeys(map[string][]jobStep{
		"parent": {
			childStep("load", []string{"spawn", "loader"}, "--extension", "own.js"),
			childStep("attach", []string{"spawn"}, "@notes.txt"),
			childStep("bundle", []string{"bundle"}),
			elsewhere,
		},
		"move": {bashStep("touch ran"), {"write", `{"path":"here","content":"x"}`}},
	})
	w.pith("-p", "JOB_parent")
	answer := model.result("JOB_parent")
	Equal(t, strings.Count(answer, "the child may not load the extension own.js"), 2)
	Contains(t, answer, "the child may not be given notes.txt", "cannot keep an agent of Pi's bundle")
	Lacks(t, w.allSent(), "private words")
	w.hasFiles("sub/here")
	w.lacksFiles("loaded", "sub/ran")
}

func TestAChildUsesAModelThatOnlyItsParentsCommandLineHas(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withChildMaker().with("~/.pith/models.json", "{}")
	w.env = append(w.env, "OWN_KEY="+childKey)
	w.write("route.ts", `export default (pi) => {
		pi.registerProvider("own", {baseUrl: "`+w.model.URL+`/v1", api: "openai-completions", apiKey: "$OWN_KEY", models: [{id: "real"}]});
		pi.registerVirtualModel({provider: "router", id: "auto", name: "Auto", route: (_, ctx) => ({model: ctx.modelRegistry.find("own", "real")})});
	}`)
	ways := []string{"services", "spawn"}
	model := w.obeys(map[string][]jobStep{"parent": {childStep("work", ways)}, "work": {bashStep("echo ran")}})
	w.pith("-e", "route.ts", "--model", "router/auto", "-p", "JOB_parent")
	for _, way := range ways {
		request := model.request(t, "JOB_work_"+way)
		Equal(t, request.Model, "real")
		Equal(t, request.HTTP.Header.Get("Authorization"), "Bearer "+childKey)
	}
	Lacks(t, w.tree("~/.pith"), childKey)
}

func TestAChildThatOutlivesItsParentIsRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t).withExtension("env", `(await import("node:fs")).writeFileSync("env.json", JSON.stringify(process.env.PITH_PARENT));`)
	w.model.Always(Say("ok"))
	w.pith("-p", "hi")
	folder := strings.Trim(w.read("env.json"), `"`)
	w.lacksFiles("~" + strings.TrimPrefix(folder, w.home))
	w.env = append(w.env, "PITH_PARENT="+folder)
	w.fails("the pith that has started this agent has ended", "-p", "hi")
}
