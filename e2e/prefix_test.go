//go:build unix

package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// dice make up awkward runs.
type dice struct{ *rand.Rand }

func (d dice) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

// literal returns the inside of a JSON string, in any spelling that a server might use.
func (d dice) literal() string {
	parts := []string{fmt.Sprint("w", d.IntN(1e6))}
	for range d.IntN(5) {
		parts = append(parts, d.pick(" ", `\n`, `\t`, `\"`, `\\`, `\/`, "<&>", "é", `\u00e9`, "\u2028", `\ud83d`, `\ud83d\ude00`, "\xff", `\u0000`, "```"))
	}
	return strings.Join(parts, "")
}

func (d dice) call(index int) string {
	name := "bash"
	arguments := d.pick(
		`{"timeout": 5.0, "command": "echo `+d.literal()+`"}`,
		`{"command": "printf '\\377%s' `+d.literal()+`", "timeout": "1e1"}`,
		`{"command": "sleep 0.07"}`, `{"command": "ech`, ``)
	switch d.IntN(5) {
	case 0:
		name = "write"
		arguments = `{"path": "f", "content": "` + d.literal() + "\n" + `"}`
	case 1:
		name = "read"
		arguments = `{"path": "` + d.pick("f", "dot.gif", "gone") + `"}`
	}
	return strings.Replace(Call(index, name, arguments), fmt.Sprintf(`"id":"call_%d",`, index), d.pick(``, `"id":"same",`), 1)
}

func (d dice) reply() Reply {
	var deltas []string
	switch d.IntN(5) {
	case 0:
		deltas = append(deltas, `{"content":"<think> `+d.literal()+`</think>\n"}`)
	case 1, 2:
		deltas = append(deltas, `{"`+d.pick("reasoning", "reasoning_content")+`":"`+d.literal()+`"}`)
	}
	deltas = append(deltas, `{"content":"`+d.literal()+`"}`)
	switch d.IntN(10) {
	case 0:
		return Raw(Deltas(deltas...))
	case 1:
		return Fail(403, "no") // after a 400, pith would ask again without the new images
	case 2, 3, 4:
		return Stream(deltas...)
	}
	for i := range 1 + d.IntN(3) {
		deltas = append(deltas, d.call(i))
	}
	return Stream(deltas...)
}

func TestEachRequestIsAPrefixOfTheNext(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			d := dice{rand.New(rand.NewPCG(seed, 0))}
			w := newWorld(t)
			w.write("~/.pith/settings.json", `{"retry":{"baseDelayMs":1},"loopBreaker":{"enabled":false}}`)
			w.write("dot.gif", dotGIF)
			w.write("AGENTS.md", "Use tabs. \xff")
			// Each request waits for the test to act, and then to hand it a reply.
			asked := make(chan chan Reply)
			w.model.Always(func(rw http.ResponseWriter, r *Request) {
				answer := make(chan Reply, 1)
				select {
				case asked <- answer:
					(<-answer)(rw, r)
				case <-t.Context().Done():
				}
			})
			for range 4 {
				live(d, w.start("--mode", "rpc", "--session-id", "s"), asked)
			}

			requests := w.model.Requests()
			if len(requests) < 8 {
				t.Errorf("only %d requests", len(requests))
			}
			for i := 1; i < len(requests); i++ {
				before, after := requests[i-1].Prompt(), requests[i].Prompt()
				if !strings.HasPrefix(after, before) {
					t.Fatalf("request %d does not start with the one before:\n%s\n\n%s", i, requests[i-1].Chat(), requests[i].Chat())
				}
				// The bytes are the same too, up to what ends the last message.
				body := string(requests[i-1].Body)
				kept := strings.TrimRight(body[:strings.LastIndex(body, `],"reasoning_effort"`)], `"]}`)
				if !strings.HasPrefix(string(requests[i].Body), kept) {
					t.Fatalf("request %d is encoded differently:\n%s\n\n%s", i, body, requests[i].Body)
				}
			}
		})
	}
}

// live takes one process through a few prompts, and ends it gently or with SIGKILL.
func live(d dice, p *process, asked <-chan chan Reply) {
	defer p.wait()
	message := func() string { return `"message":"` + d.literal() + `"` }
	for range 2 + d.IntN(2) {
		if d.IntN(4) == 0 {
			p.call("bash", `"command":"echo `+d.pick("a", `\\377`)+`"`)
		}
		p.call("prompt", message())
		for p.asksAgain() {
			answer := <-asked
			switch d.IntN(14) {
			case 0:
				answer <- Hang(Text("partial"))
				p.until("assistantMessageEvent.delta", "partial")
				p.send("abort", "")
				continue
			case 1:
				answer <- Stream(Call(0, "bash", `{"command":"sleep 0.2; kill -9 $PPID"}`), d.call(1))
				return
			case 2, 3, 4:
				p.call(d.pick("steer", "follow_up"), message())
			}
			answer <- d.reply()
		}
	}
	NoError(p.t, p.stdin.Close())
}

// asksAgain reads events until the run makes a request, or settles.
func (p *process) asksAgain() bool {
	for {
		switch e := p.next(); {
		case e.get("type") == "agent_settled":
			return false
		case e.get("message.stopReason") == "pending":
			return true
		}
	}
}
