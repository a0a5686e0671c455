package draft

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// header returns a file with two tokens. The keys of numbers lack the architecture.
func header(architecture string, numbers map[string]uint32, tensors ...string) []byte {
	metadata := map[string]any{"general.architecture": architecture, "tokenizer.ggml.tokens": []string{"a", "b"}}
	all := map[string]uint32{"embedding_length": 64, "block_count": 4}
	maps.Copy(all, numbers)
	for key, value := range all {
		metadata[architecture+"."+key] = value
	}
	return GGUFHeader(metadata, tensors...)
}

func TestFind(t *testing.T) {
	const trunk, head = "blk.0.attn_norm.weight", "blk.4.nextn.eh_proj.weight"
	withHead := map[string]uint32{"block_count": 5, "nextn_predict_layers": 1}
	plain := header("qwen35", nil, trunk)
	headFile := header("qwen35", withHead, head)
	eagle := header("eagle3", map[string]uint32{"embedding_length": 32, "target_hidden_size": 64}, trunk)
	dflash := header("dflash", nil, trunk)
	assistant := header("gemma4-assistant", map[string]uint32{"embedding_length": 16, "embedding_length_out": 64}, trunk)
	const snapshot = "models--o--r/snapshots/abc/"
	type files = map[string][]byte

	for _, row := range []struct {
		name, model string
		files       files
		want        string
	}{
		{"a head, whatever the name", "m.gguf", files{"m.gguf": header("qwen35", withHead, trunk, head)}, "draft-mtp"},
		{"MTP only in the name", "m-MTP.gguf", files{"m-MTP.gguf": plain}, ""},
		{"a head that is announced and left out", "m.gguf", files{"m.gguf": header("qwen35", withHead, trunk)}, ""},
		{"a head in the last shard", "m-00001-of-00002.gguf", files{
			"m-00001-of-00002.gguf": GGUFHeader(map[string]any{
				"general.architecture": "x", "x.block_count": uint32(5), "x.nextn_predict_layers": uint32(1), "split.count": uint32(2),
			}, trunk),
			"m-00002-of-00002.gguf": GGUFHeader(nil, head),
		}, "draft-mtp"},
		{"EAGLE-3", "gpt-oss-20b-MXFP4.gguf", files{"eagle3-gpt-oss-20b-Q8_0.gguf": eagle}, "draft-eagle3 eagle3-gpt-oss-20b-Q8_0.gguf"},
		{"the kind at the end of the name", "Qwen3-8B-UD-Q4_K_M.gguf", files{"Qwen3-8B-DFlash-Q8_0.gguf": dflash}, "draft-dflash Qwen3-8B-DFlash-Q8_0.gguf"},
		{"a publisher before the model's name", "Qwen_Qwen3-8B.gguf", files{"mtp-qwen3-8b.gguf": headFile}, "draft-mtp mtp-qwen3-8b.gguf"},
		{"a name without a model", "m.gguf", files{"mtp-Q8_0.gguf": headFile}, "draft-mtp mtp-Q8_0.gguf"},
		{"the header decides the kind", "m.gguf", files{"dflash-m.gguf": header("dflash", nil, "markov_w1.weight")}, "draft-dspark dflash-m.gguf"},
		{"an assistant in a folder", "g.gguf", files{"g.gguf": header("gemma4", nil, trunk), "MTP/mtp-g.gguf": assistant}, "draft-mtp MTP/mtp-g.gguf"},
		{"above the folder of a quant", "Q8_0/m-Q8_0.gguf", files{"mtp-m.gguf": headFile}, "draft-mtp mtp-m.gguf"},
		{"any name in the repository", "m.gguf", files{"repository/eagle3-other.gguf": eagle}, "draft-eagle3 repository/eagle3-other.gguf"},
		{"any name in the snapshot", snapshot + "big/m.gguf", files{snapshot + "eagle3-x.gguf": eagle}, "draft-eagle3 " + snapshot + "eagle3-x.gguf"},
		{"one of each kind, the best first", "m.gguf", files{
			"m.gguf": header("qwen35", withHead, trunk, head), "mtp-m.gguf": headFile, "dflash-m.gguf": dflash,
			"eagle3-m-BF16.gguf": append(eagle[:len(eagle):len(eagle)], 0), "eagle3-m-Q8_0.gguf": eagle,
		}, "draft-mtp, draft-dflash dflash-m.gguf, draft-eagle3 eagle3-m-Q8_0.gguf"},

		{"a related model's draft", "gpt-oss-120b.gguf", files{"eagle3-gpt-oss-20b.gguf": eagle}, ""},
		{"another version's draft", "Qwen3.6-27B.gguf", files{"mtp-Qwen3.5-27B.gguf": headFile}, ""},
		{"a longer name", "m.gguf", files{"mtp-m-large-chat.gguf": headFile}, ""},
		{"another width", "m.gguf", files{"eagle3-m.gguf": header("eagle3", map[string]uint32{"target_hidden_size": 128})}, ""},
		{"another vocabulary", "m.gguf", files{"m.gguf": TinyModel(), "dflash-m.gguf": header("dflash", map[string]uint32{"embedding_length": 96})}, ""},
		{"another architecture", "m.gguf", files{"mtp-m.gguf": header("glm4moe", withHead, head), "m-assistant.gguf": assistant}, ""},
		{"another depth", "m.gguf", files{"m.gguf": header("qwen35", map[string]uint32{"block_count": 8}, trunk), "mtp-m.gguf": headFile}, ""},
		{"a whole model with a head", "m.gguf", files{"m-MTP.gguf": header("qwen35", withHead, trunk, head)}, ""},
		{"an unfinished or damaged file", "m.gguf", files{"mtp-m.gguf.0123.part": headFile, "eagle3-m.gguf": eagle[:40]}, ""},
		{"a damaged model", "m.gguf", files{"m.gguf": []byte("GGUF"), "mtp-m.gguf": headFile}, ""},
	} {
		t.Run(row.name, func(t *testing.T) {
			dir := t.TempDir()
			all := files{row.model: plain}
			maps.Copy(all, row.files)
			for name, data := range all {
				path := filepath.Join(dir, name)
				NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
				NoError(t, os.WriteFile(path, data, 0o600))
			}
			var got []string
			for _, d := range Find(filepath.Join(dir, row.model), filepath.Join(dir, "repository")) {
				file := filepath.ToSlash(strings.TrimPrefix(d.File, dir+string(filepath.Separator)))
				got = append(got, strings.TrimSpace(d.Type+" "+file))
			}
			Equal(t, strings.Join(got, ", "), row.want)
		})
	}
}
