package gguf

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestHeaderOfAModel(t *testing.T) {
	h, err := decode(bytes.NewReader(TinyModelWithHead()))
	NoError(t, err)
	Equal(t, h.Architecture(), "qwen35")
	Equal(t, h.Number("block_count"), 3)
	Equal(t, h.Number("absent"), 0)
	Equal(t, h.Vocabulary(), 264)
	Equal(t, h.Text("tokenizer.chat_template"), ReadFile(t, "../../../testkit/tinymodel.jinja"))
	Equal(t, slices.Contains(h.Tensors, "blk.2.nextn.eh_proj.weight"), true)
}

func TestTensorsOfAllShardsAreListed(t *testing.T) {
	dir := t.TempDir()
	first := filepath.Join(dir, "m-00001-of-00002.gguf")
	NoError(t, os.WriteFile(first, GGUFHeader(map[string]any{"split.count": uint32(2)}, "a"), 0o600))
	if _, err := Read(first); err == nil {
		t.Error("a missing shard gave no error")
	}
	NoError(t, os.WriteFile(filepath.Join(dir, "m-00002-of-00002.gguf"), GGUFHeader(nil, "b"), 0o600))
	h, err := Read(first)
	NoError(t, err)
	Equal(t, JSON(h.Tensors), `["a","b"]`)
}

func TestHeaderThatIsCutShortIsAnError(t *testing.T) {
	whole := GGUFHeader(map[string]any{"text": "x", "list": []string{"a"}, "numbers": []int32{1}, "flag": true}, "last")
	end := bytes.Index(whole, []byte("last")) + len("last") + 4 + 8 + 4 + 8
	for length := range end {
		if _, err := decode(bytes.NewReader(whole[:length])); err == nil {
			t.Errorf("%d of %d bytes gave no error", length, end)
		}
	}
	_, err := decode(bytes.NewReader(whole[:end]))
	NoError(t, err)
}

func FuzzDecode(f *testing.F) {
	f.Add(GGUFHeader(map[string]any{"list": []string{"a"}, "n": uint32(1)}, "t"))
	f.Add(append([]byte("GGUF\x03\x00\x00\x00"), bytes.Repeat([]byte{0xff}, 64)...))
	f.Fuzz(func(t *testing.T, data []byte) {
		h, err := decode(bytes.NewReader(data))
		if err == nil && len(h.Tensors) > len(data) {
			t.Errorf("%d tensors came from %d bytes", len(h.Tensors), len(data))
		}
	})
}
