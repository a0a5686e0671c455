package gateway

import (
	"bytes"
	"cmp"
	"errors"
	"io"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/eval/results"
	"github.com/pith/pith/internal/provider/bedrock"
)

const (
	// maxEventSize bounds what is held of one event, or of a reply that is not streamed.
	maxEventSize = 16 << 20
	// maxFramesSize is far above what the frames of the longest reply take.
	maxFramesSize = 64 << 20
	// bytesPerToken is for a prompt whose tokens the server has not told.
	bytesPerToken = 4
)

// meter reads the counts of tokens from a reply as it passes.
type meter struct {
	body        io.ReadCloser
	requestSize int
	// framed says that the reply is in Bedrock's binary frames. They are kept, and read when it is closed.
	framed bool
	frames bytes.Buffer
	// broke gets an error of reading, and done gets the counts when the reply is closed.
	broke func(error)
	done  func(results.Tokens)

	// line is the unfinished line. Unparsed has the lines that were no events, which together may be one JSON value.
	line, unparsed []byte
	events         int
	tokens         results.Tokens
}

func (m *meter) Read(into []byte) (int, error) {
	n, err := m.body.Read(into)
	if !m.framed {
		m.readLines(into[:n])
	} else if m.frames.Len() < maxFramesSize {
		m.frames.Write(into[:n])
	}
	if err != nil && !errors.Is(err, io.EOF) {
		m.broke(err)
	}
	return n, err
}

func (m *meter) readLines(text []byte) {
	for piece := range bytes.Lines(text) {
		if len(m.line) < maxEventSize {
			m.line = append(m.line, piece...)
		}
		if piece[len(piece)-1] == '\n' {
			m.endLine()
		}
	}
}

func (m *meter) endLine() {
	data, isEvent := bytes.CutPrefix(m.line, []byte("data:"))
	if !m.readEvent(data) && !isEvent && len(m.unparsed) < maxEventSize {
		m.unparsed = append(m.unparsed, m.line...)
	}
	m.line = m.line[:0]
}

// Close estimates what the server has not told, as when the agent hangs up before the end. A local server sends about one token in each event.
func (m *meter) Close() error {
	events, _ := io.ReadAll(bedrock.AsServerSent(&m.frames)) // The frames before a damaged one count.
	m.readLines(events)
	m.endLine()
	m.readEvent(m.unparsed)
	if m.tokens.Input == 0 {
		m.tokens.Input = m.requestSize / bytesPerToken
		m.tokens.Estimated = true
	}
	if m.tokens.Output == 0 {
		m.tokens.Output = m.events
		m.tokens.Estimated = true
	}
	m.done(m.tokens)
	return m.body.Close()
}

// event has the places where the APIs put their counts.
type event struct {
	Usage    usage `json:"usage"`
	Message  outer `json:"message"`
	Response outer `json:"response"`
	Converse outer `json:"metadata"`
	Gemini   struct {
		Prompt   int `json:"promptTokenCount"`
		Cached   int `json:"cachedContentTokenCount"`
		Answer   int `json:"candidatesTokenCount"`
		Thoughts int `json:"thoughtsTokenCount"`
	} `json:"usageMetadata"`
	// Progress and Timings are llama-server's.
	Progress struct {
		Total  int `json:"total"`
		Cached int `json:"cache"`
	} `json:"prompt_progress"`
	Timings struct {
		Cached    int `json:"cache_n"`
		Read      int `json:"prompt_n"`
		Predicted int `json:"predicted_n"`
	} `json:"timings"`
	OllamaPrompt int `json:"prompt_eval_count"`
	OllamaOutput int `json:"eval_count"`
}

type outer struct {
	Usage usage `json:"usage"`
}

type usage struct {
	Prompt        int     `json:"prompt_tokens"`
	Completion    int     `json:"completion_tokens"`
	PromptDetails details `json:"prompt_tokens_details"`
	Input         int     `json:"input_tokens"`
	Output        int     `json:"output_tokens"`
	InputDetails  details `json:"input_tokens_details"`
	CacheRead     int     `json:"cache_read_input_tokens"`
	CacheWrite    int     `json:"cache_creation_input_tokens"`
	// The rest are Converse's.
	Fresh   int `json:"inputTokens"`
	Answer  int `json:"outputTokens"`
	Read    int `json:"cacheReadInputTokens"`
	Written int `json:"cacheWriteInputTokens"`
}

type details struct {
	Cached int `json:"cached_tokens"`
}

// readEvent takes the counts of one JSON object, and reports whether data is one.
func (m *meter) readEvent(data []byte) bool {
	var e event
	if !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) || jsonio.Unmarshal(data, &e) != nil {
		return false
	}
	if e.Progress.Total == 0 {
		m.events++
	}
	u := cmp.Or(e.Usage, e.Message.Usage, e.Response.Usage, e.Converse.Usage)
	input := cmp.Or(u.Prompt, u.Input+u.CacheRead+u.CacheWrite, u.Fresh+u.Read+u.Written,
		e.Gemini.Prompt, e.Timings.Cached+e.Timings.Read, e.Progress.Total, e.OllamaPrompt)
	cached := cmp.Or(u.PromptDetails.Cached, u.InputDetails.Cached, u.CacheRead, u.Read, e.Gemini.Cached, e.Timings.Cached, e.Progress.Cached)
	output := cmp.Or(u.Completion, u.Output, u.Answer, e.Gemini.Answer+e.Gemini.Thoughts, e.Timings.Predicted, e.OllamaOutput)
	// The counts of a stream are totals so far.
	m.tokens.Input = max(m.tokens.Input, input)
	m.tokens.Cached = max(m.tokens.Cached, cached)
	m.tokens.Output = max(m.tokens.Output, output)
	return true
}
