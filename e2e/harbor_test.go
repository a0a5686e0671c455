package e2e

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// This instruction looks like a command to pith and to a shell, and is too long for a command line.
var harborInstruction = "/edit 'one' \"two\" $(touch ran) `touch ran` @missing.txt --help 你好\u2028\n" +
	strings.Repeat("Write hello to greeting.txt. ", 5000) + "Thanks."

// harborVerifier gives the reward for the greeting, and notes whether pith was still running.
const harborVerifier = `#!/bin/sh
if kill -0 "$(cat /installed-agent/pith/pid)"; then touch /app/still-running; fi
if grep -q hello /app/greeting.txt; then echo 1; else echo 0; fi >/logs/verifier/reward.txt
`

const harborKey = "sk-harbor-0123456789abcdef"

// A harborCase is one agent in a job of Harbor's.
type harborCase struct {
	name    string
	replies []Reply
	// kwargs and agent are laid over the agent's options, and over the rest of its configuration.
	kwargs, agent record
	check         func(t *testing.T, trial harborTrial)
}

// A harborTrial is what Harbor has left of one run.
type harborTrial struct {
	// dir has Harbor's results, and root has the files of the task's environment.
	dir, root string
	result    record
	model     *Script
}

func (trial harborTrial) read(t *testing.T, name string) record {
	t.Helper()
	var r record
	NoError(t, json.Unmarshal([]byte(ReadFile(t, filepath.Join(trial.dir, name))), &r))
	return r
}

func (trial harborTrial) has(name string) bool {
	_, err := os.Stat(filepath.Join(trial.root, name))
	return err == nil
}

func (trial harborTrial) solved(t *testing.T) {
	t.Helper()
	Equal(t, trial.result.get("exception_info"), "null")
	Equal(t, trial.result.get("verifier_result.rewards.reward"), "1")
}

func (trial harborTrial) failed(t *testing.T, exception string, reasons ...string) {
	t.Helper()
	Contains(t, trial.result.get("exception_info.exception_message"), reasons...)
	Equal(t, trial.result.get("exception_info.exception_type"), exception)
}

// runHarbor runs the cases on the task in the folder "task". They share one job, since Harbor takes seconds to start.
func runHarbor(t *testing.T, w *world, cases []harborCase) {
	needProgram(t, "harbor")
	needProgram(t, "bwrap")
	NeedIsolation(t)

	var agents []record
	models := map[string]*Script{}
	for _, c := range cases {
		models[c.name] = StartScript(t, c.replies...)
		kwargs := record{"binary": binary, "base_url": models[c.name].URL + "/v1"}
		maps.Copy(kwargs, c.kwargs)
		agent := record{"name": "pith_harbor:Pith", "model_name": "hosted_vllm/lab/m1:8b", "kwargs": kwargs}
		agent["env"] = record{"CASE": c.name}
		maps.Copy(agent, c.agent)
		agents = append(agents, agent)
	}
	w.write("job.json", JSON(record{"job_name": "job", "n_concurrent_trials": len(cases), "agents": agents}))

	// With a copy, the go command sees that the result depends on these files, and Python leaves nothing in the checkout.
	NoError(t, os.CopyFS(w.path("python/pith_harbor"), os.DirFS("../integrations/harbor/pith_harbor")))
	w.write("python/bubblewrap.py", ReadFile(t, "testdata/harbor/bubblewrap.py"))
	w.env = append(w.env, "PYTHONPATH="+w.path("python"),
		"HARBOR_TELEMETRY=0", "LITELLM_LOCAL_MODEL_COST_MAP=True", "LAB_KEY="+harborKey, "OPENAI_API_KEY=sk-for-another-server")
	w.succeed(w.command("harbor", "run", "--config", "job.json", "--path", "task", "--env", "bubblewrap:Bubblewrap", "--yes", "--quiet"))

	results, err := filepath.Glob(w.path("jobs/job/*/result.json"))
	NoError(t, err)
	Equal(t, len(results), len(cases))
	trials := map[string]harborTrial{}
	for _, path := range results {
		trial := harborTrial{dir: filepath.Dir(path)}
		trial.result = trial.read(t, "result.json")
		trial.root = w.path("roots/" + filepath.Base(trial.dir))
		name := trial.result.get("config.agent.env.CASE")
		trial.model = models[name]
		trials[name] = trial
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { c.check(t, trials[c.name]) })
	}
}

// serveReleases serves pith as release 1.2.3, which is the latest, and a release 1.2.2 whose archive is damaged.
func serveReleases(t *testing.T) string {
	archive := TarGz(t, TarEntry{Name: "README.md"}, TarEntry{Name: "pith", Content: ReadFile(t, binary)})
	server := StartScript(t)
	server.Handle("/latest", http.RedirectHandler("/tag/v1.2.3", http.StatusFound).ServeHTTP)
	server.Route("/tag/v1.2.3", "The release's page")
	for version, content := range map[string][]byte{"1.2.3": archive, "1.2.2": archive[:1000]} {
		folder := "/download/v" + version + "/"
		name := "pith_" + version + "_linux_" + runtime.GOARCH + ".tar.gz"
		server.Route(folder+name, string(content))
		server.Route(folder+"pith_"+version+"_checksums.txt", fmt.Sprintf("%x  %s\n", sha256.Sum256(archive), name))
	}
	return server.URL
}

func writeGreeting() Reply { return Use("write", `{"path":"greeting.txt","content":"hello\n"}`) }

func TestHarborRunsPith(t *testing.T) {
	t.Parallel()
	w := emptyWorld(t)
	w.write("task/instruction.md", harborInstruction)
	w.write("task/task.toml", "")
	w.write("task/environment/Dockerfile", "FROM scratch\n")
	w.write("task/tests/test.sh", harborVerifier)
	w.write("settings.json", `{"retry": {"maxRetries": 1, "baseDelayMs": 1}} // A comment is allowed.`)
	w.write("foreign-pith", "\x7fELF for another machine\x00")
	w.write("skills/greet/SKILL.md", "---\ndescription: Greets politely.\n---\nSay hello.\n")
	releases := serveReleases(t)
	thoughtAndCall := Raw(Deltas(Thought("A file."), Call(0, "write", `{"path":"greeting.txt","content":"hello\n"}`)) + Finish("tool_calls"))

	tools := StartScript(t)
	toolsKeys := make(chan string, 100)
	tools.Handle("/mcp", func(w http.ResponseWriter, r *http.Request) {
		toolsKeys <- r.Header.Get("Authorization")
		w.WriteHeader(http.StatusBadRequest)
	})

	gateway := StartScript(t)
	gateway.Handle("/v1/messages", func(w http.ResponseWriter, r *http.Request) {
		Equal(t, r.Header.Get("X-Api-Key"), harborKey)
		http.Error(w, `{"error":{"type":"authentication_error","message":"The gateway declines."}}`, http.StatusUnauthorized)
	})

	proxy := StartScript(t)
	proxy.Handle("", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })

	runHarbor(t, w, []harborCase{{
		name:    "a task is solved and reported",
		replies: []Reply{thoughtAndCall, Use("bash", `{"command":"env; exit 3"}`), Say("Done.")},
		agent:   record{"model_api_key_name": "LAB_KEY"},
		kwargs: record{
			"thinking":       "high",
			"tools":          "-edit",
			"model_settings": record{"reasoning": true, "cost": record{"input": 1e6, "output": 2e6, "cacheRead": 5e5}},
		},
		check: func(t *testing.T, trial harborTrial) {
			trial.solved(t)
			request := trial.model.Requests()[0]
			Equal(t, strings.TrimSpace(request.Latest()) == harborInstruction, true)
			Equal(t, trial.has("app/ran"), false)
			Equal(t, request.Model, "lab/m1:8b")
			Equal(t, request.Field("reasoning_effort"), `"high"`)
			Equal(t, request.ToolNames(), "read,bash,write")
			Equal(t, request.HTTP.Header.Get("Authorization"), "Bearer "+harborKey)

			const usage = `{"cost_usd":372,"n_cache_tokens":120,"n_input_tokens":360,"n_output_tokens":36}`
			Equal(t, trial.result.get("agent_result.model_usage.lab/m1:8b"), usage)
			Equal(t, trial.result.get("agent_result.n_input_tokens"), "360")
			Equal(t, trial.result.get("agent_result.cost_usd"), "372")

			trajectory := trial.read(t, "agent/trajectory.json")
			Equal(t, trajectory.get("steps.#"), "4")
			Equal(t, trajectory.get("steps.0.source"), "user")
			Equal(t, trajectory.get("steps.1.reasoning_content"), "A file.")
			Equal(t, trajectory.get("steps.1.tool_calls.0.arguments.path"), "greeting.txt")
			Equal(t, trajectory.get("steps.1.observation.results.#"), "1")
			Equal(t, trajectory.get("steps.2.observation.results.0.extra.isError"), "true")
			Equal(t, trajectory.get("steps.3.message"), "Done.")
			Equal(t, trajectory.get("final_metrics.total_completion_tokens"), "36")

			sessions, err := filepath.Glob(filepath.Join(trial.dir, "agent/sessions/*.jsonl"))
			NoError(t, err)
			Equal(t, len(sessions), 1)
			Contains(t, ReadFile(t, sessions[0]), "PITH_HARBOR_API_KEY=[secret")
			Lacks(t, trial.model.Last().Prompt(), harborKey, "OPENAI_API_KEY")
			Lacks(t, ReadFile(t, filepath.Join(trial.root, "installed-agent/pith/models.json")), harborKey)
		},
	}, {
		name:    "until hands back a failing check",
		replies: []Reply{Use("bash", `{"command":"touch greeting.txt"}`), Say("Done."), writeGreeting(), Say("Done now.")},
		kwargs:  record{"until": `grep -q 'hello' "$PWD/greeting.txt"`, "attempts": 2},
		check: func(t *testing.T, trial harborTrial) {
			trial.solved(t)
			Equal(t, len(trial.model.Requests()), 4)
			Contains(t, trial.read(t, "agent/trajectory.json").get("steps.3.message"), "grep -q 'hello'")
		},
	}, {
		name:    "a check that never passes counts whatever its name, and a link among the sessions does not",
		replies: []Reply{writeGreeting(), Use("bash", `{"command":"cd /logs/agent/sessions && ln -s *.jsonl link.jsonl"}`), Say("Done.")},
		kwargs:  record{"until": "false rate_limit", "allow_test_changes": true, "config": record{"goal": record{"tries": 1}}},
		check: func(t *testing.T, trial harborTrial) {
			trial.failed(t, "NonZeroAgentExitCodeError", "the goal is not met", "--allow-test-changes")
			Equal(t, trial.result.get("verifier_result.rewards.reward"), "1")
			Equal(t, trial.result.get("agent_result.n_output_tokens"), "36")
			_, err := os.Readlink(filepath.Join(trial.dir, "agent/sessions/link.jsonl"))
			NoError(t, err)
		},
	}, {
		name:    "a run that max_turns ends is still graded",
		replies: []Reply{writeGreeting()},
		kwargs:  record{"max_turns": 1},
		check: func(t *testing.T, trial harborTrial) {
			trial.failed(t, "NonZeroAgentExitCodeError")
			Equal(t, len(trial.model.Requests()), 1)
			Equal(t, trial.result.get("verifier_result.rewards.reward"), "1")
		},
	}, {
		name:    "the latest release is downloaded",
		replies: []Reply{writeGreeting(), Say("Done.")},
		kwargs:  record{"binary": nil, "releases_url": releases},
		check: func(t *testing.T, trial harborTrial) {
			trial.solved(t)
			Equal(t, trial.result.get("agent_info.version"), strings.TrimPrefix(strings.Fields(w.pith("--version").stdout)[1], "v"))
			Equal(t, trial.result.get("agent_result.cost_usd"), "null")
			Equal(t, trial.model.Last().HTTP.Header.Get("Authorization"), "")
		},
	}, {
		name:   "a damaged release is refused",
		kwargs: record{"binary": nil, "releases_url": releases, "version": "v1.2.2"},
		check:  func(t *testing.T, trial harborTrial) { trial.failed(t, "RuntimeError", "does not match its checksum") },
	}, {
		name:   "a binary for another machine is named as the cause",
		kwargs: record{"binary": "foreign-pith"},
		check: func(t *testing.T, trial harborTrial) {
			trial.failed(t, "RuntimeError", "needs a static build for Linux")
		},
	}, {
		name:    "skills and MCP servers reach pith",
		replies: []Reply{writeGreeting(), Use("tool_search", `{"query":"anything"}`), Say("Done.")},
		agent: record{
			"skills": []string{w.path("skills")},
			"mcp_servers": []record{
				{"name": "tools", "transport": "streamable-http", "url": tools.URL + "/mcp", "headers": record{"Authorization": "Bearer ${LAB_KEY}"}},
			},
		},
		check: func(t *testing.T, trial harborTrial) {
			trial.solved(t)
			Contains(t, trial.model.Last().System(), "Greets politely.")
			if len(toolsKeys) == 0 {
				t.Fatal("the MCP server got no request")
			}
			Equal(t, <-toolsKeys, "Bearer "+harborKey)
		},
	}, {
		name:   "a cloud provider gets its key in its own API",
		kwargs: record{"base_url": gateway.URL},
		agent:  record{"model_name": "anthropic/claude-opus-5-6", "model_api_key_name": "LAB_KEY"},
		check: func(t *testing.T, trial harborTrial) {
			trial.failed(t, "AgentAuthenticationError", "The gateway declines.")
		},
	}, {
		name:   "Harbor's name for a cloud provider becomes pith's",
		kwargs: record{"base_url": nil, "config": record{"httpProxy": proxy.URL, "retry": record{"enabled": false}}},
		agent:  record{"model_name": "gemini/gemini-4-carbon", "model_api_key_name": "LAB_KEY"},
		check: func(t *testing.T, trial harborTrial) {
			trial.failed(t, "NetworkConnectionError", "generativelanguage.googleapis.com")
		},
	}, {
		name:    "a rate limit is the cause if it ended the run",
		replies: []Reply{Fail(429, "Rate limit reached."), Fail(429, "Rate limit reached.")},
		kwargs:  record{"config": "settings.json"},
		check:   func(t *testing.T, trial harborTrial) { trial.failed(t, "ApiRateLimitError", "Rate limit reached.") },
	}, {
		name:    "a rate limit that has passed is not the cause",
		replies: []Reply{Fail(429, "Rate limit reached."), writeGreeting(), Fail(400, "No.")},
		kwargs:  record{"config": record{"retry": record{"baseDelayMs": 1}}},
		check: func(t *testing.T, trial harborTrial) {
			trial.failed(t, "NonZeroAgentExitCodeError", "No.")
			Equal(t, trial.result.get("verifier_result.rewards.reward"), "1")
			Equal(t, trial.result.get("agent_result.n_output_tokens"), "12")
		},
	}, {
		name:    "pith is stopped at the timeout",
		replies: []Reply{Hang(Text("Let me think"))},
		agent:   record{"override_timeout_sec": 4},
		check: func(t *testing.T, trial harborTrial) {
			trial.failed(t, "AgentTimeoutError")
			Equal(t, trial.result.get("verifier_result.rewards.reward"), "0")
			Equal(t, trial.has("app/still-running"), false)
		},
	}})
}

func TestHarborRunsPithInSteps(t *testing.T) {
	t.Parallel()
	w := emptyWorld(t)
	w.write("task/task.toml", "[[steps]]\nname = 'first'\n[[steps]]\nname = 'second'\n")
	w.write("task/environment/Dockerfile", "FROM scratch\n")
	w.write("task/tests/test.sh", harborVerifier)
	w.write("task/steps/first/instruction.md", "Write hello to greeting.txt.")
	w.write("task/steps/second/instruction.md", "What is in it?")
	replies := []Reply{writeGreeting(), Say("Done."), Say("A greeting.")}

	runHarbor(t, w, []harborCase{{
		name:    "a resumed step counts only its own tokens",
		replies: replies,
		agent:   record{"resume_trajectory": true},
		check: func(t *testing.T, trial harborTrial) {
			trial.solved(t)
			Contains(t, trial.model.Last().Chat(), "Done.", "What is in it?")
			Equal(t, trial.result.get("step_results.0.agent_result.n_output_tokens"), "24")
			Equal(t, trial.result.get("step_results.1.agent_result.n_output_tokens"), "12")
			trajectory := trial.read(t, "steps/second/agent/trajectory.json")
			Equal(t, trajectory.get("steps.2.is_copied_context"), "true")
			Equal(t, trajectory.get("steps.3.is_copied_context"), "null")
		},
	}, {
		name:    "otherwise a step starts afresh",
		replies: replies,
		check: func(t *testing.T, trial harborTrial) {
			trial.solved(t)
			Lacks(t, trial.model.Last().Chat(), "Done.")
			Equal(t, trial.result.get("step_results.1.agent_result.n_output_tokens"), "12")
			Equal(t, trial.read(t, "steps/second/agent/trajectory.json").get("steps.#"), "2")
		},
	}})
}
