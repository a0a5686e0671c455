package refused

import (
	"hash/crc32"
	"slices"

	"github.com/pith/pith/llm"
)

// piece is a block of a user's message or of a tool result.
type piece struct {
	*llm.Message
	// messageIndex is its message's place in the request, and blockIndex its place in that message.
	messageIndex, blockIndex int
}

func (p piece) block() *llm.Block { return &p.Content[p.blockIndex] }

func (p piece) isImage() bool { return p.block().Type == llm.BlockImage }

// checksum tells a piece from one that an edit has put in its place.
func (p piece) checksum() uint32 { return crc32.ChecksumIEEE([]byte(p.block().Data + p.block().Text)) }

// piecesOf returns what could be left out of a request, oldest first. A model that
// is known to read no images is sent none anyway.
func piecesOf(req *llm.Request) []piece {
	var pieces []piece
	for i, m := range req.Messages {
		for j, b := range m.Content {
			isVisibleImage := b.Type == llm.BlockImage && req.Model.Vision()
			isSent := b.Type == llm.BlockText || isVisibleImage
			if isSent && m.Role != llm.RoleAssistant {
				pieces = append(pieces, piece{m, i, j})
			}
		}
	}
	return pieces
}

func where(pieces []piece, keep func(piece) bool) []piece {
	return slices.DeleteFunc(slices.Clone(pieces), func(p piece) bool { return !keep(p) })
}

// omission is a piece with the placeholder that stands in its place.
type omission struct {
	piece
	placeholder string
}

// without returns a request with placeholders in the place of some pieces. The messages that
// it was given stay as they are.
func without(req *llm.Request, omissions []omission) *llm.Request {
	changed := *req
	if len(omissions) == 0 {
		return &changed
	}
	changed.Messages = slices.Clone(req.Messages)
	for _, o := range omissions {
		m := changed.Messages[o.messageIndex]
		if m == req.Messages[o.messageIndex] {
			m = new(*m)
			m.Content = slices.Clone(m.Content)
			changed.Messages[o.messageIndex] = m
		}
		m.Content[o.blockIndex] = llm.Text(o.placeholder)
	}
	return &changed
}
