// Package draft finds what can draft tokens for a model, for speculative decoding:
// a head in the model's own file, or a draft file that belongs to the model.
package draft

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/models/localmodel/gguf"
)

// These are llama-server's names for the kinds of drafts.
const (
	MTP    = "draft-mtp"
	DSpark = "draft-dspark"
	DFlash = "draft-dflash" // It also runs DFlash's later variants.
	Eagle3 = "draft-eagle3"
)

// Draft is one way to draft. The zero value is none.
type Draft struct {
	// Type is the value for --spec-type.
	Type string `json:"type"`
	// File is empty for a head in the model's own file.
	File string `json:"file,omitempty"`
}

func (d Draft) String() string {
	if d.File == "" {
		return "the model's MTP head"
	}
	return filepath.Base(d.File)
}

// Find returns the drafts for a model's file, the best first. A draft file must fit the model by its header.
// Beside the model it must also have the model's name, since a draft for a related model fits too, and only slows it.
// Repositories are folders that hold one repository of the model, where any name will do.
func Find(path string, repositories ...string) []Draft {
	model, err := gguf.Read(path)
	if err != nil {
		// llama-server will say what is wrong with the file.
		return nil
	}
	var drafts []Draft
	if hasHead(model) {
		drafts = append(drafts, Draft{Type: MTP})
	}
	for _, file := range candidates(path, repositories) {
		header, err := gguf.Read(file)
		if err != nil {
			continue
		}
		if kind := kindOf(header); kind != "" && fits(header, model) {
			drafts = append(drafts, Draft{Type: kind, File: file})
		}
	}
	// This is llama.cpp's order. Of two quants the smaller one drafts faster.
	order := []string{MTP, DSpark, DFlash, Eagle3}
	slices.SortStableFunc(drafts, func(a, b Draft) int {
		byKind := cmp.Compare(slices.Index(order, a.Type), slices.Index(order, b.Type))
		return cmp.Or(byKind, cmp.Compare(sizeOf(a.File), sizeOf(b.File)))
	})
	return slices.CompactFunc(drafts, func(a, b Draft) bool { return a.Type == b.Type })
}

// hasHead reports whether a file has the layers for multi-token prediction. Many announce them and leave them out.
func hasHead(h *gguf.Header) bool {
	layers := h.Number("nextn_predict_layers")
	first := h.Number("block_count") - layers
	return layers > 0 && slices.Contains(h.Tensors, fmt.Sprintf("blk.%d.nextn.eh_proj.weight", first))
}

// kindOf returns the kind of a draft file, or "" for any other file.
func kindOf(h *gguf.Header) string {
	hasTrunk := slices.ContainsFunc(h.Tensors, func(name string) bool { return strings.HasPrefix(name, "blk.0.") })
	switch {
	case h.Architecture() == "eagle3":
		return Eagle3
	case h.Architecture() == "dflash" && slices.Contains(h.Tensors, "markov_w1.weight"):
		return DSpark
	case h.Architecture() == "dflash":
		return DFlash
	case isAssistant(h), hasHead(h) && !hasTrunk:
		return MTP
	}
	return ""
}

// isAssistant reports whether a file is a head with an architecture of its own, as Gemma 4's is.
func isAssistant(h *gguf.Header) bool { return strings.HasSuffix(h.Architecture(), "-assistant") }

// fits reports whether a draft file can take the model's tokens and hidden states.
func fits(file, model *gguf.Header) bool {
	if file.Vocabulary() != 0 && file.Vocabulary() != model.Vocabulary() {
		return false
	}
	width := model.Number("embedding_length")
	switch {
	case file.Architecture() == "eagle3":
		return file.Number("target_hidden_size") == width
	case file.Architecture() == "dflash":
		return file.Number("embedding_length") == width
	case isAssistant(file):
		return file.Architecture() == model.Architecture()+"-assistant" && file.Number("embedding_length_out") == width
	}
	return file.Architecture() == model.Architecture() && file.Number("embedding_length") == width && trunkLayers(file) == trunkLayers(model)
}

func trunkLayers(h *gguf.Header) uint64 {
	return h.Number("block_count") - h.Number("nextn_predict_layers")
}

func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}
