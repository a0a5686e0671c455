package provider_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pith/pith"
	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/provider"
	"github.com/pith/pith/tool"
)

const refusedImageNote = "(An image was left out: the server refused it.)"

// soundImage returns a PNG that differs for each width.
func soundImage(width int) llm.Block {
	var file bytes.Buffer
	_ = png.Encode(&file, image.NewGray(image.Rect(0, 0, width, 1))) // a buffer takes all
	return picture(base64.StdEncoding.EncodeToString(file.Bytes()))
}

// gatekeeper stands before a server, and refuses the requests whose body its rule objects to.
type gatekeeper struct {
	rule    func(body string) (status int, message string)
	next    http.RoundTripper
	refused atomic.Int32
}

func (g *gatekeeper) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Body == nil {
		return g.next.RoundTrip(r)
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return nil, err
	}
	if status, message := g.rule(string(body)); status != 0 {
		g.refused.Add(1)
		answer := strings.NewReader(`{"error":{"message":` + JSON(message) + `}}`)
		return &http.Response{StatusCode: status, Body: io.NopCloser(answer), Request: r}, nil
	}
	r = r.Clone(r.Context())
	r.Body = io.NopCloser(bytes.NewReader(body))
	return g.next.RoundTrip(r)
}

// guardedSession is a session on the stand-in, behind a gatekeeper.
func (c *cloud) guardedSession(rule func(body string) (int, string)) (*storedSession, *gatekeeper) {
	gate := &gatekeeper{rule: rule, next: c.Client().Transport}
	endpoint := c.endpoint()
	endpoint.Client = &http.Client{Transport: gate}
	return newStoredSession(c.t, c.describe(), endpoint), gate
}

func refusing(content string, status int, message string) func(string) (int, string) {
	return func(body string) (int, string) {
		if strings.Contains(body, content) {
			return status, message
		}
		return 0, ""
	}
}

// Every PNG starts with these letters in base64.
var refusingImages = refusing("iVBORw0KGgo", 500, "image input is not supported")

// offer gives the session a tool "read" with this result.
func (s *storedSession) offer(result ...llm.Block) {
	s.tools[0].Run = func(context.Context, tool.Call) (tool.Result, error) { return tool.Result{Content: result}, nil }
	s.restart()
}

func TestRefusedImageIsReplacedByANote(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *format) {
		c := startCloud(t, f, done, readA, done, done, done)
		s, gate := c.guardedSession(refusingImages)
		s.offer(soundImage(2))
		s.say("Look", soundImage(1))
		Contains(t, c.last().prompt(), refusedImageNote)
		Equal(t, len(s.notices), 1)
		Contains(t, s.notices[0], "500: image input is not supported", "1 image")

		s.say("Read one")
		Equal(t, strings.Count(c.last().prompt(), refusedImageNote), 2)
		Equal(t, len(s.notices), 2)
		s.restart().say("Next")
		extends(t, c.all()...)
		_, err := s.Compact(t.Context(), pith.CompactOptions{KeepMessages: new(0)})
		NoError(t, err)
		Equal(t, gate.refused.Load(), 1)
		Equal(t, s.retries, 0)
	})
}

func TestRefusedImageIsThereForAModelThatSeesIt(t *testing.T) {
	c := startCloud(t, &chatFormat, done, done, done, done)
	s, gate := c.guardedSession(refusingImages)
	s.say("Look", soundImage(1))

	gate.rule = refusing("nothing", 0, "")
	blind, client := s.connect()
	seeing := blind
	seeing.ID = "anthropic/claude-opus-5"
	NoError(t, s.SetModel(seeing, client))
	s.say("And you?")
	Contains(t, c.last().prompt(), soundImage(1).Data)

	NoError(t, s.SetModel(blind, client))
	s.say("Here it is again", soundImage(1))
	Equal(t, strings.Count(c.last().prompt(), refusedImageNote), 1)
	Contains(t, c.last().prompt(), soundImage(1).Data)
}

func TestSummaryGoesOnWithoutARefusedImage(t *testing.T) {
	eachFormat(t, func(t *testing.T, f *format) {
		c := startCloud(t, f, done, turn{text: "The summary."}, done)
		s, gate := c.guardedSession(refusing("nothing", 0, ""))
		s.say("Look", soundImage(1))
		gate.rule = refusingImages
		_, err := s.Compact(t.Context(), pith.CompactOptions{KeepMessages: new(0)})
		NoError(t, err)
		s.say("Next")
		Contains(t, c.last().prompt(), "The summary.")
		Equal(t, len(s.notices), 1)
	})
}

func TestOnlyTheImageAtFaultIsLeftOut(t *testing.T) {
	damaged := picture(base64.StdEncoding.EncodeToString([]byte("no image at all")))
	for _, c := range []struct {
		name     string
		bad      llm.Block
		status   int
		message  string
		refusals int32
	}{
		{"damaged", damaged, 400, "Could not process image", 1},
		{"too wide", soundImage(9000), 400, "At least one of the image dimensions exceed max allowed size: 8000 pixels", 1},
		{"too small", soundImage(1), 400, "The image length and width do not meet the model restrictions", 2},
		{"declined by a filter", soundImage(1), 400, "content_policy_violation: your input image may contain content that is not allowed", 2},
	} {
		t.Run(c.name, func(t *testing.T) {
			server := startCloud(t, &messagesFormat, done, done, done)
			s, gate := server.guardedSession(refusing(c.bad.Data, c.status, c.message))
			s.say("One", soundImage(100))
			s.say("Two", soundImage(200), c.bad)
			s.restart().say("Three")
			Contains(t, server.last().prompt(), soundImage(100).Data, soundImage(200).Data, refusedImageNote)
			extends(t, server.all()...)
			Equal(t, gate.refused.Load(), c.refusals)
		})
	}
}

func TestNewImageIsLeftOutWhenTheErrorDoesNotNameIt(t *testing.T) {
	for _, c := range []struct {
		name, message string
		status        int
		retries       int
	}{
		{"final", "invalid params (2013)", 400, 0},
		{"crash each time", "Internal Server Error", 500, 3},
		{"unknown failure each time", "pixie dust", 500, 3},
	} {
		t.Run(c.name, func(t *testing.T) {
			server := startCloud(t, &chatFormat, done, done)
			s, _ := server.guardedSession(refusing(soundImage(2).Data, c.status, c.message))
			s.say("One", soundImage(1))
			s.say("Two", soundImage(2))
			Contains(t, server.last().prompt(), soundImage(1).Data, refusedImageNote)
			Equal(t, s.retries, c.retries)
		})
	}
}

func TestOldImagesAreBlamedOnlyAtTheSecondUnexplainedFailure(t *testing.T) {
	c := startCloud(t, &chatFormat, done, done)
	s, gate := c.guardedSession(refusing("nothing", 0, ""))
	s.say("One", soundImage(1))
	gate.rule = refusing("image/png", 400, "invalid params (2013)")
	ErrorContains(t, s.try("Two"), "invalid params")
	Equal(t, gate.refused.Load(), 1)
	s.restart().say("Three")
	Contains(t, c.last().prompt(), refusedImageNote)
}

func TestImageStaysWhenItIsNotTheCause(t *testing.T) {
	t.Run("the error stays without it", func(t *testing.T) {
		c := startCloud(t, &chatFormat, done)
		s, gate := c.guardedSession(refusing("Look", 400, "temperature is out of range"))
		ErrorContains(t, s.try("Look", soundImage(1)), "temperature is out of range")
		Equal(t, gate.refused.Load(), 2)
		gate.rule = refusing("nothing", 0, "")
		s.say("Again")
		Contains(t, c.last().prompt(), soundImage(1).Data)
		Equal(t, len(s.notices), 0)
	})
	t.Run("the error passes", func(t *testing.T) {
		script := StartScript(t, Fail(500, "Internal Server Error"), Fail(503, "busy"), Say("ok"))
		scriptedSession(t, script).say("Look", soundImage(1))
		Contains(t, script.Last().Chat(), soundImage(1).Data)
	})
}

func TestOldestImagesMakeRoom(t *testing.T) {
	for _, c := range []struct {
		name    string
		status  int
		message string
		kept    int
	}{
		{"limit in the error", 400, "request contains 5 images, exceeding the maximum of 4 allowed per request", 3},
		{"no limit in the error", 400, "too many images", 2},
		{"request too large", 413, "Request exceeds the maximum size", 2},
	} {
		t.Run(c.name, func(t *testing.T) {
			server := startCloud(t, &responsesFormat, done, done, done, done, done, done)
			s, gate := server.guardedSession(func(body string) (int, string) {
				if strings.Count(body, "image/png") > 4 {
					return c.status, c.message
				}
				return 0, ""
			})
			for width := 1; width <= 5; width++ {
				s.say(fmt.Sprint("Image ", width), soundImage(width))
			}
			Equal(t, strings.Count(server.last().prompt(), "image: "), c.kept)
			Contains(t, server.last().prompt(), soundImage(5).Data, "Read it again if you need it")
			s.restart().say("The first again", soundImage(1))
			Contains(t, server.last().prompt(), soundImage(1).Data)
			extends(t, server.all()[4:]...)
			Equal(t, gate.refused.Load(), 1)
		})
	}
}

func TestImageThatIsTooLargeForAProxyIsLeftOut(t *testing.T) {
	huge := picture(strings.Repeat("A", 100_000))
	c := startCloud(t, &chatFormat, done, done)
	s, _ := c.guardedSession(refusing(huge.Data, 413, "Request Entity Too Large"))
	s.say("One", soundImage(1))
	s.say("Two", huge)
	Contains(t, c.last().prompt(), soundImage(1).Data, refusedImageNote)
}

func TestRefusedTextDoesNotEndTheSession(t *testing.T) {
	const note = "(A text was left out: the server refused it.)"
	eachFormat(t, func(t *testing.T, f *format) {
		t.Run("tool result", func(t *testing.T) {
			c := startCloud(t, f, readA, done, done)
			s, gate := c.guardedSession(refusing("taboo", 400, "Content Exists Risk"))
			s.offer(llm.Text("taboo"))
			s.say("Read")
			s.restart().say("Next")
			Contains(t, c.last().prompt(), note)
			extends(t, c.all()...)
			Equal(t, gate.refused.Load(), 1)
		})
		t.Run("prompt", func(t *testing.T) {
			c := startCloud(t, f, done)
			s, gate := c.guardedSession(refusing("taboo", 400, "Content Exists Risk"))
			ErrorContains(t, s.try("taboo"), "Content Exists Risk")
			Equal(t, gate.refused.Load(), 1)
			s.restart().say("In other words")
			Contains(t, c.last().prompt(), note, "In other words")
		})
	})
}

func TestRealLlamaServerWithoutVision(t *testing.T) {
	endpoint := provider.Endpoint{BaseURL: StartLlama(t, "-c", "8192").URL + "/v1"}
	for _, api := range []string{llm.APIChatCompletions, llm.APIResponses, llm.APIMessages} {
		t.Run(api, func(t *testing.T) {
			s := newStoredSession(t, llm.Model{ID: "tiny", API: api, Input: []string{"text", "image"}}, endpoint)
			s.say("Look through "+api, soundImage(1))
			first := s.Messages()[len(s.Messages())-1]
			Equal(t, first.Content.Text(), TinyText)

			s.restart()
			_, err := s.Warm(t.Context(), nil)
			NoError(t, err)
			s.say("Next")
			second := s.Messages()[len(s.Messages())-1]
			if second.Usage.CacheRead < first.Usage.Prompt()-len("<think>\n") {
				t.Errorf("the server reused %d tokens of a prompt of %d", second.Usage.CacheRead, first.Usage.Prompt())
			}
			_, err = s.Compact(t.Context(), pith.CompactOptions{KeepMessages: new(0)})
			NoError(t, err)
			Equal(t, len(s.notices), 1)
			Contains(t, s.notices[0], "image input is not supported")
			Equal(t, s.retries, 0)
		})
	}
}
