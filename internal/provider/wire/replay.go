package wire

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/provider/callid"
	"github.com/pith/pith/internal/provider/fault"
	"github.com/pith/pith/llm"
)

// Words that stand in a history for what an API cannot be sent.
const (
	ImageLeftOut = "(An image was left out: this model does not take images.)"
	ImagesFollow = "The images from the tool results above:"
	NoText       = "(no text)"
	// Unsigned is Google's word for a call that Gemini did not make.
	Unsigned = "skip_thought_signature_validator"
)

// Signatures remembers the replies whose signed thinking a server has refused,
// so that later requests leave it out alike. The zero value is ready.
type Signatures struct{ refused sync.Map }

// signedBlock identifies a reply by its first block that a server may check.
type signedBlock struct{ signature, text string }

func signedBlockOf(m *llm.Message) (signedBlock, bool) {
	for _, b := range m.Content {
		if b.Signature != "" || b.Type == llm.BlockThinking {
			return signedBlock{b.Signature, b.Text}, true
		}
	}
	return signedBlock{}, false
}

// Own reports whether m is a reply whose thinking and signatures model takes back.
func (s *Signatures) Own(model llm.Model, m *llm.Message) bool {
	sameModel := m.Model == model.ID && m.Provider == model.Provider
	sameAPI := m.API == "" || model.API == "" || m.API == model.API
	if m.Role != llm.RoleAssistant || !sameModel || !sameAPI {
		return false
	}
	key, signed := signedBlockOf(m)
	_, refused := s.refused.Load(key)
	return !signed || !refused
}

// DropRefused reports whether err refused the thinking in req, so that it is worth encoding req again. From then on, none of its
// replies is [Signatures.Own]. Signatures become invalid with another account, and on some models after an edit or a compaction.
func (s *Signatures) DropRefused(req *llm.Request, err error, emit func(llm.Delta)) (again bool) {
	if !fault.RefusesThinking(err) {
		return false
	}
	var keys []signedBlock
	for _, m := range req.Messages {
		if key, signed := signedBlockOf(m); signed && s.Own(req.Model, m) {
			keys = append(keys, key)
		}
	}
	for _, key := range keys {
		s.refused.Store(key, true)
	}
	if len(keys) > 0 {
		emit(llm.Delta{
			Type: llm.Warning,
			Text: "The provider no longer accepts the model's earlier thinking, so pith leaves it out.",
		})
	}
	return len(keys) > 0
}

// CallIDs fits the ids of calls to an API that wants them plain and unique. An
// id depends only on the history before it, so it is the same in every request.
type CallIDs struct {
	// Max is the greatest length. Exact makes it the only one, in letters and digits.
	Max   int
	Exact bool

	used callid.Set
	// open are the calls that await their results, which come in call order.
	open []string
}

// Call returns the id to send for the next call.
func (c *CallIDs) Call(id string) string {
	// In an id from the Responses API, the id of the item follows a bar.
	fit, _, _ := strings.Cut(id, "|")
	if !c.accepts(fit) {
		fit = c.derive(fit, id)
	}
	for c.used.Has(fit) {
		fit = c.derive(fit, id)
	}
	return c.Keep(fit)
}

// accepts reports whether an id has a form that the API takes.
func (c *CallIDs) accepts(id string) bool {
	if id == "" || len(id) > c.Max || Plain(id) != id {
		return false
	}
	return !c.Exact || (len(id) == c.Max && !strings.ContainsAny(id, "_-"))
}

// derive returns another id to try for a call, after the rejected one.
func (c *CallIDs) derive(rejected, original string) string {
	return digest(rejected, original, strconv.Itoa(c.used.Len()))[:min(c.Max, 24)]
}

// Keep is [CallIDs.Call] for an id that is sent as it is, unless it is missing or taken.
func (c *CallIDs) Keep(id string) string {
	id = c.used.Claim(id)
	c.open = append(c.open, id)
	return id
}

// Result returns the id to send for the next result.
func (c *CallIDs) Result(m *llm.Message) string {
	if len(c.open) == 0 {
		return Plain(m.ToolCallID)
	}
	id := c.open[0]
	c.open = c.open[1:]
	return id
}

// Plain replaces all but letters, digits, "-" and "_", which every API takes in
// an id or a tool's name.
func Plain(word string) string {
	return strings.Map(func(r rune) rune {
		isDigit := r >= '0' && r <= '9'
		isLetter := (r >= 'a' && r <= 'z') || (r >= 'A' && r <= 'Z')
		if r == '-' || isDigit || isLetter {
			return r
		}
		return '_'
	}, word)
}

// CallName fits the name in a past call, which a model may have made up.
func CallName(name string) string {
	name = Plain(cmp.Or(name, "unnamed"))
	return name[:min(len(name), 64)]
}

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:])
}

// Arguments is always a JSON object: after anything else, servers fail every
// later request.
func Arguments(arguments []byte) []byte {
	if normal, err := jsonio.Normalize(arguments); err == nil && normal[0] == '{' {
		return normal
	}
	return []byte("{}")
}

// Readable returns what a model can be shown of a user's message or a result:
// at least one block, none of them blank, and images only if it reads them.
func Readable(model llm.Model, content llm.Content) llm.Content {
	var shown llm.Content
	for _, b := range content {
		switch {
		case b.Type == llm.BlockImage && !model.Vision():
			shown = append(shown, llm.Text(ImageLeftOut))
		case b.Type == llm.BlockImage, b.Type == llm.BlockText && strings.TrimSpace(b.Text) != "":
			shown = append(shown, b)
		}
	}
	if len(shown) == 0 {
		return llm.Content{llm.Text(NoText)}
	}
	return shown
}

// Images returns the images among content.
func Images(content llm.Content) llm.Content {
	return slices.DeleteFunc(slices.Clone(content), func(b llm.Block) bool { return b.Type != llm.BlockImage })
}

// DataURL returns an image as OpenAI's APIs take it.
func DataURL(image llm.Block) string { return "data:" + image.MimeType + ";base64," + image.Data }

// TrimReply returns a reply without blank text, and without the thinking at its
// end: APIs refuse a thought that nothing follows. It holds at least one block.
func TrimReply(content llm.Content) llm.Content {
	content = slices.DeleteFunc(slices.Clone(content), func(b llm.Block) bool {
		return b.Type == llm.BlockImage || b.Type == llm.BlockText && strings.TrimSpace(b.Text) == ""
	})
	for len(content) > 0 && content[len(content)-1].Type == llm.BlockThinking {
		content = content[:len(content)-1]
	}
	if len(content) == 0 {
		return llm.Content{llm.Text(NoText)}
	}
	return content
}
