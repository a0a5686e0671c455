package mcp_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/mcp"
	"github.com/pith/pith/tool"
)

var (
	weather = MCPTool{Name: "get-weather", Description: "Forecast for a city", Schema: `{"type":"object","properties":{"city":{"type":"string"},"days":{"type":"integer"}},"required":["city"]}`}
	issues  = MCPTool{Name: "listIssues", Description: "Show what is open in a tracker"}
)

func TestToolsAreDirectUnlessSaidOtherwise(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	planted := StartMCP(t, issues)
	server := StartMCP(t, weather, issues, MCPTool{Name: "drop_all"}, MCPTool{Name: "drop_one"})
	NoError(t, os.Mkdir(home+"/.pith", 0o700))
	NoError(t, os.WriteFile(home+"/.pith/mcp.json", fmt.Appendf(nil, `{"mcpServers":{"p":{"url":%q}}}`, planted.URL), 0o600))
	NoError(t, os.WriteFile(home+"/.pith/mcp-tokens.json", fmt.Appendf(nil, `{"my-s %s":{"access":"stored"}}`, server.URL), 0o600))

	u := start(t, pith.Options{}, mcp.Server{Name: "my-s", URL: server.URL, Rules: []mcp.Rule{{"drop_*", mcp.Hidden}, {"drop_one", mcp.Deferred}}})
	Equal(t, u.call("mcp__my_s__get_weather", `{"days":"2","city":"Oslo"}`), `get-weather {"days":2,"city":"Oslo"}`)
	Equal(t, u.model.Requests()[0].ToolNames(), "mcp__my_s__get_weather,mcp__my_s__listIssues,tool_call,tool_search")
	Contains(t, u.call("mcp__my_s__drop_all", `{}`), "error: there is no tool")
	Lacks(t, u.call("tool_call", `{"name":"drop_all"}`), "drop_all") // it is searched for, like any name that is unknown
	Equal(t, len(server.Requests("tools/call")), 1)
	Lacks(t, u.search("drop"), "drop_all")
	Equal(t, u.call("mcp__my_s__drop_one", `{}`), "drop_one {}")

	NoError(t, u.Close())
	Equal(t, len(server.Requests("DELETE")), 1)
	Equal(t, len(planted.Requests("")), 0)
	for _, r := range server.Requests("") {
		Equal(t, r.Header.Get("Authorization"), "")
	}
	files, _ := filepath.Glob(home + "/.pith/*")
	Equal(t, len(files), 2)
}

func TestStartFailsOnWhatCannotBeHonoured(t *testing.T) {
	good := mcp.Server{Name: "a-b", URL: StartMCP(t).URL}
	down := StartMCP(t)
	down.Close()
	for reason, server := range map[string]mcp.Server{
		"only letters":                {Name: "a b", URL: good.URL},
		"those of a-b":                {Name: "a_b", URL: good.URL},
		"either a Command or a URL":   {Name: "s"},
		"needs a codemode tool":       {Name: "s", URL: good.URL, Exposure: "codemode"},
		`"codemode-deferred" needs`:   {Name: "s", URL: good.URL, Rules: []mcp.Rule{{"x", "codemode-deferred"}}},
		"none of Direct":              {Name: "s", URL: good.URL, Exposure: "lazy"},
		"http://":                     {Name: "s", URL: "ftp://x", Exposure: mcp.Deferred},
		"HTTP does not allow":         {Name: "s", URL: good.URL, Headers: http.Header{"A": {"b\r\nC: d"}}},
		"has no Args":                 {Name: "s", URL: good.URL, Env: []string{}},
		"are for a server with a URL": {Name: "s", Command: "sh", SSE: true},
		"never be used":               {Name: "s", URL: good.URL, OAuth: signIn(), Headers: http.Header{"authorization": {"x"}}},
		"not found":                   {Name: "s", Command: "no-such-program", Exposure: mcp.Deferred},
		"connection refused":          {Name: "s", URL: down.URL},
	} {
		_, err := open(t, pith.Options{}, good, server)
		ErrorContains(t, err, reason)
	}
}

func TestDeferredToolsKeepThePrefixAndTheirRealNames(t *testing.T) {
	server := StartMCP(t, weather, issues)
	var seen []string
	note := func(who string, name string) { seen = append(seen, who+" "+name) }
	u := start(t, pith.Options{
		Approve: func(_ context.Context, call tool.Call) error {
			note("approve", call.Name+string(call.Arguments))
			return nil
		},
		OnEvent: func(e llm.Event) {
			if e.Call != nil {
				note(string(e.Type), e.Call.Name)
			}
		},
	}, mcp.Server{Name: "s", URL: server.URL, Exposure: mcp.Deferred})

	found := u.search("weather forecasts")
	Contains(t, found, "mcp__s__get_weather\nForecast for a city\n", `"required":["city"]`)
	Lacks(t, found, "listIssues")
	Contains(t, u.search("list issue"), "mcp__s__listIssues")
	Contains(t, u.search("food for a zebra"), "Nothing matches", "mcp__s__get_weather, mcp__s__listIssues")

	seen = nil
	const written = `{"name":"mcp__s__get_weather","arguments":{"city":"Oslo"}}`
	Equal(t, u.call("tool_call", written), `get-weather {"city":"Oslo"}`)
	Equal(t, strings.Join(seen, "\n"), `approve mcp__s__get_weather{"city":"Oslo"}
tool_execution_start mcp__s__get_weather
tool_execution_end mcp__s__get_weather`)
	Contains(t, u.model.Last().Chat(), "tool_call", written)

	for _, form := range []string{
		`{"name":"mcp__s__get_weather","arguments":"{\"city\":\"Oslo\"}"}`, `{"name":"mcp__s__get-weather","city":"Oslo"}`,
		`{"name":"get-weather","arguments":{"city":"Oslo"}}`, `{"name":"tool_call","arguments":` + written + `}`,
	} {
		Equal(t, u.call("tool_call", form), `get-weather {"city":"Oslo"}`)
	}
	Equal(t, u.call("mcp__s__get_weather", `{"city":"Rome"}`), `get-weather {"city":"Rome"}`)
	Contains(t, u.call("tool_call", `{"name":"mcp__s__get_weather","arguments":{}}`), "error: invalid arguments", `"days":{"type":"integer"}`)
	Contains(t, u.call("tool_call", `{"name":"mcp__s__get_wether"}`), "did you mean mcp__s__get_weather?")
	Contains(t, u.call("tool_call", `{"about":"issues"}`), "listIssues\n", "Next, call tool_call")
	Contains(t, u.call("tool_call", `{"name":"fetch_issues","arguments":{}}`), "listIssues\n", "Nothing has run yet")
	Contains(t, u.call("tool_call", `{"name":"tool_search","arguments":{"query":"weather issues","limit":1}}`), "Search by name")
	Contains(t, u.call("tool_call", `{"name":"tool_search","arguments":{"query":"weather issues","limit":1.0}}`), "Search by name")
	Contains(t, u.call("tool_call", `{"name":"x","arguments":"[1"}`), "must be a JSON object")

	server.Forget()
	calls := len(server.Requests("tools/call"))
	Equal(t, u.call("mcp__s__listIssues", `{}`), "listIssues {}")
	Equal(t, len(server.Requests("initialize")), 2)
	Equal(t, len(server.Requests("tools/call")), calls+2)

	server.SetTools(MCPTool{Name: "late"})
	for !strings.Contains(u.search("late"), "mcp__s__late") {
		time.Sleep(10 * time.Millisecond)
	}
	Contains(t, u.call("mcp__s__listIssues", `{}`), "error: there is no tool")

	requests := u.model.Requests()
	Equal(t, requests[0].ToolNames(), "tool_call,tool_search")
	for i, r := range requests[1:] {
		if !strings.HasPrefix(r.Prompt(), requests[i].Prompt()) {
			t.Fatalf("request %d does not start with the one before", i+1)
		}
	}
}

func TestASearchReadsParametersAndShowsHowToGiveThem(t *testing.T) {
	const properties = `"properties":{"place":{"description":"A harbour","enum":["Oslo"]},"days":{"enum":[1]}}`
	server := StartMCP(t, MCPTool{Name: "tides", Schema: `{"type":"object",` + properties + `}`}, weather,
		MCPTool{Name: "moor", Schema: `{"type":"object","required":["id"],"allOf":[{"properties":{"id":{}}}]}`})
	u := start(t, pith.Options{}, mcp.Server{Name: "s", URL: server.URL, Exposure: mcp.Deferred})
	for _, query := range []string{"harbours", "Oslo"} {
		Contains(t, u.search(query), `{"name": "mcp__s__tides", "arguments": {"days": ..., "place": ...}}`)
	}
	Contains(t, u.search("weather"), `"arguments": {"city": ...}}`)
	Contains(t, u.search("moor"), `"arguments": {"id": ...}}`)
}

func TestAWithdrawnDirectToolStaysInTheList(t *testing.T) {
	server := StartMCP(t, issues)
	u := start(t, pith.Options{}, mcp.Server{Name: "s", URL: server.URL})
	server.SetTools(weather)
	for !strings.Contains(u.search("weather"), "Schema:") {
		time.Sleep(10 * time.Millisecond)
	}
	Equal(t, u.call("mcp__s__listIssues", `{}`), "error: its server no longer has the tool mcp__s__listIssues")
	Equal(t, u.model.Last().ToolNames(), "mcp__s__listIssues,tool_call,tool_search")
}

func TestADeferredCallCanPauseForApproval(t *testing.T) {
	server := StartMCP(t, issues)
	u := start(t, pith.Options{Approve: pith.AskFor("mcp__s__listIssues")}, mcp.Server{Name: "s", URL: server.URL, Exposure: mcp.Deferred})
	u.model.Then(Use("tool_call", `{"name":"listIssues"}`), Say("ok"))
	_, err := u.Prompt(t.Context(), "go")
	Equal(t, errors.Is(err, pith.ErrPaused), true)
	Equal(t, u.Pending()[0].Name, "mcp__s__listIssues")
	Equal(t, len(server.Requests("tools/call")), 0)
	_, err = pith.Wait(u.Resume(t.Context(), pith.Answer{ID: u.Pending()[0].ID, Approved: true}))
	NoError(t, err)
	Equal(t, u.model.Last().Latest(), "listIssues {}")
}

func TestNamesAreDistinctAndStable(t *testing.T) {
	own := []string{"a.b", "a_b", strings.Repeat("long", 23), strings.Repeat("long", 24), "x__y", "ü"}
	var tools []MCPTool
	for _, name := range own {
		tools = append(tools, MCPTool{Name: name})
	}
	servers := []mcp.Server{{Name: "s", URL: StartMCP(t, tools...).URL}, {Name: "s__x", URL: StartMCP(t, MCPTool{Name: "y"}).URL}}
	u := start(t, pith.Options{}, servers...)
	var reached []string
	for _, spec := range u.Request().Tools[:len(own)+1] {
		Equal(t, regexp.MustCompile(`^mcp__s__\w{1,56}$`).MatchString(spec.Name), true)
		reached = append(reached, strings.TrimSuffix(u.call(spec.Name, `{}`), " {}"))
	}
	Equal(t, JSON(slices.Sorted(slices.Values(reached))), JSON(slices.Sorted(slices.Values(append(own, "y")))))
	Contains(t, u.model.Last().ToolNames(), "mcp__s__a_b_407e8e5c") // of "s", NUL and "a.b"
	slices.Reverse(servers)
	Equal(t, JSON(start(t, pith.Options{}, servers...).Request().Tools), JSON(u.Request().Tools))
}

func TestResults(t *testing.T) {
	long := "start" + strings.Repeat("é\n", 40_000) + "end"
	results := map[string]string{
		"long":       MCPText(long),
		"failed":     `{"isError":true,"content":[{"type":"text","text":"no luck"}]}`,
		"structured": `{"content":[],"structuredContent":{"n":1}}`,
		"empty":      `{"content":[]}`,
		"files": `{"content":[{"type":"audio","mimeType":"audio/wav","data":"UklGRg=="},{"type":"resource","resource":{"uri":"x:1","text":"inline"}},` +
			`{"type":"resource_link","uri":"x:2","name":"two"}]}`,
	}
	var tools []MCPTool
	for name, result := range results {
		tools = append(tools, MCPTool{Name: name, Run: func(*http.Request, string) string { return result }})
	}
	u := start(t, pith.Options{Paths: &pith.Paths{}, Tools: []tool.Tool{tool.Read(tool.ReadOptions{})}}, mcp.Server{Name: "s", URL: StartMCP(t, tools...).URL})
	Equal(t, u.call("mcp__s__failed", `{}`), "error: no luck")
	Equal(t, u.call("mcp__s__structured", `{}`), `{"n":1}`)
	Equal(t, u.call("mcp__s__empty", `{}`), "(no output)")
	saved := regexp.MustCompile(`(/\S+)\]`)
	files := u.call("mcp__s__files", `{}`)
	Contains(t, files, "\ninline\n", "[Resource x:2: two. Read it with read_mcp_resource")
	Equal(t, ReadFile(t, saved.FindStringSubmatch(files)[1]), "RIFF")

	cut := u.call("mcp__s__long", `{}`)
	Equal(t, len(cut) < 20<<10+300 && strings.HasPrefix(cut, "starté") && strings.Contains(cut, "é\nend\n\n[Showing "), true)
	path := saved.FindStringSubmatch(cut)[1]
	Equal(t, ReadFile(t, path) == long, true)
	Equal(t, u.call("read", `{"offset":40001,"path":`+JSON(path)+`}`), "end")
}

func TestCallsAreCancelledAndTimedOutButNeverRepeated(t *testing.T) {
	arrived := make(chan struct{}, 1)
	server := StartMCP(t,
		MCPTool{Name: "hangs", Run: func(r *http.Request, _ string) string { arrived <- struct{}{}; <-r.Context().Done(); return "" }},
		MCPTool{Name: "dies", Run: func(*http.Request, string) string { panic(http.ErrAbortHandler) }}, issues)
	u := start(t, pith.Options{}, mcp.Server{Name: "s", URL: server.URL}, mcp.Server{Name: "hasty", URL: server.URL, Timeout: 2 * time.Second})
	u.model.Then(Use("mcp__s__hangs", `{}`))
	run, err := u.Start(t.Context(), llm.Text("go"))
	NoError(t, err)
	<-arrived
	u.Abort()
	_, err = run.Wait()
	Equal(t, errors.Is(err, context.Canceled), true)
	for len(server.Requests("notifications/cancelled")) == 0 {
		time.Sleep(10 * time.Millisecond)
	}
	Contains(t, u.call("mcp__hasty__hangs", `{}`), "error: MCP server hasty: it gave no answer in 2s")
	Contains(t, u.call("mcp__s__dies", `{}`), "error: MCP server s: ")
	Equal(t, len(server.Requests("tools/call")), 3)
	Equal(t, u.call("mcp__s__listIssues", `{}`), "listIssues {}")
}

func TestAServersOwnErrorIsNoReasonToRepeatACall(t *testing.T) {
	server := StartMCP(t, MCPTool{Name: "fail", Run: func(_ *http.Request, failure string) string { return failure }})
	u := start(t, pith.Options{}, mcp.Server{Name: "s", URL: server.URL})
	for _, code := range []string{"-32003", "-32004", "-32005"} {
		Contains(t, u.call("mcp__s__fail", `{"code":`+code+`,"message":"no such row"}`), "error: ", "no such row")
	}
	Equal(t, len(server.Requests("tools/call")), 3)
	Equal(t, len(server.Requests("initialize")), 1)
	Equal(t, len(u.call("mcp__s__fail", `{"code":1,"message":"`+strings.Repeat("x", 100_000)+`"}`)) < 21<<10, true)
}

func TestAnEventThatIsCutOffDoesNotSpoilTheNext(t *testing.T) {
	server := StartMCP(t, issues)
	server.Guard(func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodGet {
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = io.WriteString(w, `data: {"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`+"\n\n"+`data: {"jsonrpc":"2.0","meth`)
		}
		return r.Method != http.MethodGet
	})
	u := start(t, pith.Options{}, mcp.Server{Name: "s", URL: server.URL})
	for len(server.Requests("GET")) < 3 {
		time.Sleep(10 * time.Millisecond)
	}
	Equal(t, u.call("mcp__s__listIssues", `{}`), "listIssues {}")
	Equal(t, len(server.Requests("initialize")), 1)
}

func TestAStreamThatNeverOpensDoesNotHoldTheConnectionUp(t *testing.T) {
	server := StartMCP(t, issues)
	server.Guard(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodGet {
			<-r.Context().Done()
		}
		return r.Method != http.MethodGet
	})
	Equal(t, start(t, pith.Options{}, mcp.Server{Name: "s", URL: server.URL}).call("mcp__s__listIssues", `{}`), "listIssues {}")
}

func TestHeadersGoWithEveryRequestAndToNoOtherOrigin(t *testing.T) {
	server, elsewhere := StartMCP(t, issues), StartMCP(t, issues)
	moved := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer moved.Close()
	headers := http.Header{"authorization": {"Bearer mine"}}
	u := start(t, pith.Options{}, mcp.Server{Name: "s", URL: server.URL, Headers: headers}, mcp.Server{Name: "moved", URL: moved.URL, Headers: headers})
	Equal(t, u.call("mcp__moved__listIssues", `{}`), "listIssues {}")
	NoError(t, u.Close())
	for want, requests := range map[string][]MCPRequest{"Bearer mine": server.Requests(""), "": elsewhere.Requests("")} {
		Equal(t, len(requests) >= 5, true)
		for _, r := range requests {
			Equal(t, r.Header.Get("Authorization"), want)
		}
	}
}

func TestSignInIsKeptInMemoryAndRenewed(t *testing.T) {
	server := StartMCP(t, issues)
	authority := server.RequireSignIn()
	_, err := open(t, pith.Options{}, mcp.Server{Name: "s", URL: server.URL})
	ErrorContains(t, err, "401")
	entry := mcp.Server{Name: "s", URL: server.URL, OAuth: signIn()}
	u := start(t, pith.Options{}, entry)
	for _, event := range []func(){func() { authority.Revoke(false) }, func() { authority.Demand("write") }, func() { authority.Revoke(true) }} {
		event()
		Equal(t, u.call("mcp__s__listIssues", `{}`), "listIssues {}")
	}
	Equal(t, authority.Grants(), "authorization_code refresh_token authorization_code authorization_code: read write")
}

func TestAServerWithoutTheHandshake(t *testing.T) {
	server := sdk.NewServer(&sdk.Implementation{Name: "new"}, nil)
	server.AddTool(&sdk.Tool{Name: "version", InputSchema: map[string]any{"type": "object"}}, func(_ context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: r.Extra.Header.Get("Mcp-Protocol-Version")}}}, nil
	})
	handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: true})
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Mcp-Protocol-Version") == "2026-07-28" {
			handler.ServeHTTP(w, r)
		} else {
			http.Error(w, "too old", http.StatusBadRequest)
		}
	}))
	t.Cleanup(web.Close)
	Equal(t, start(t, pith.Options{}, mcp.Server{Name: "s", URL: web.URL}).call("mcp__s__version", `{}`), "2026-07-28")
}

func TestAMisspeltNameInAskForLetsNoCallRun(t *testing.T) {
	for _, name := range []string{"listIssues", "mcp__s__list_issues", "mcp__S__listIssues", "mcp__other__listIssues"} {
		t.Run(name, func(t *testing.T) {
			server := StartMCP(t, issues)
			u := start(t, pith.Options{Approve: pith.AskFor(name)}, mcp.Server{Name: "s", URL: server.URL, Exposure: mcp.Deferred})
			u.model.Then(Use("tool_call", `{"name":"listIssues"}`))
			_, err := u.Prompt(t.Context(), "go")
			ErrorContains(t, err, "AskFor names the tool", name)
			Equal(t, len(server.Requests("tools/call")), 0)
		})
	}
}
