package huggingface

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// repository serves files of the given sizes.
func repository(t *testing.T, sizes map[string]int) *Hub {
	files := map[string][]byte{}
	for name, size := range sizes {
		files[name] = []byte(strings.Repeat("x", size))
	}
	return client(t, t.TempDir(), "HF_ENDPOINT", StartHub(t, files).URL)
}

func TestWhatAssistsAModelIsNeverTakenForIt(t *testing.T) {
	for name, size := range map[string]int{
		"eagle3-M-Q8_0.gguf":       1200,
		"dflash-M-Q8_0.gguf":       1200,
		"DFlash2-M-Q8_0.gguf":      1200,
		"dspark-M-Q8_0.gguf":       1200,
		"mtp-M-Q8_0.gguf":          1200,
		"MTP_M_Q8_0.gguf":          1200,
		"drafts/M-EAGLE3.gguf":     1200,
		"M-DFlash-Q8_0.gguf":       1200,
		"M-Q8_0-MTP.gguf":          90,
		"MTP/M-Q8_0.gguf":          90,
		"M-DSpark-Q8_0.gguf":       90,
		"M-draft-Q8_0.gguf":        90,
		"mmproj-M-Q8_0.gguf":       1200,
		"M.mmproj-Q8_0.gguf":       1200,
		"M-vision-Q8_0.gguf":       90,
		"M-projector-Q8_0.gguf":    90,
		"M-LoRA-Q8_0.gguf":         90,
		"imatrix_unsloth.gguf":     1200,
		"Maker_M-imatrix.gguf":     1200,
		"M-BF16.imatrix.gguf":      1200,
		"M-Q8_0-imatrix.gguf":      5,
		"M-imatrix-calibrate.gguf": 5,
	} {
		t.Run(name, func(t *testing.T) {
			h := repository(t, map[string]int{"M-IQ4_XS.gguf": 1200, name: size})
			Equal(t, find(t, h).Name, "M-IQ4_XS")
			_, err := h.Find(t.Context(), Ref{"o/r", "Q8_0"})
			ErrorContains(t, err, "has no Q8_0", "o/r: M-IQ4_XS")
		})
	}
}

func TestAWholeModelMayHaveSuchWordsInItsName(t *testing.T) {
	for _, name := range []string{"M-MTP-Q2_K", "m-mtp-q2_k", "M-DSpark-Q2_K", "M-Q2_K-imatrix", "M-imatrix-Q2_K", "M-Vision-Q2_K", "smtp-M-Q2_K"} {
		t.Run(name, func(t *testing.T) {
			h := repository(t, map[string]int{"M-BF16.gguf": 1600, name + ".gguf": 260})
			w, err := h.Find(t.Context(), Ref{"o/r", "Q2_K"})
			NoError(t, err)
			Equal(t, w.Name, name)
			Equal(t, w.Draft, nil)
		})
	}
}

func TestARepositoryOfDraftsIsNamedAsSuch(t *testing.T) {
	h := repository(t, map[string]int{"eagle3-M-Q8_0.gguf": 90})
	_, err := h.Find(t.Context(), Ref{Repo: "o/r"})
	ErrorContains(t, err, "only drafts", "eagle3-M-Q8_0")
}

func TestTheDraftForAModel(t *testing.T) {
	for _, test := range []struct{ name, model, drafts, want string }{
		{"the nearest quant", "M-MXFP4", "eagle3-M-BF16 eagle3-M-Q8_0", "eagle3-M-Q8_0"},
		{"the nearest quant of a large model", "M-BF16", "eagle3-M-BF16 eagle3-M-Q8_0", "eagle3-M-BF16"},
		{"the best kind", "M-Q4_K_M", "dflash-M-Q4_0 dspark-M-Q4_0 eagle3-M-Q4_0 MTP/mtp-M-Q8_0", "mtp-M-Q8_0"},
		{"DSpark before DFlash", "M-Q4_K_M", "dflash-M-Q4_0 dspark-M-Q8_0", "dspark-M-Q8_0"},
		{"the one that is named after it", "M-9B-UD-Q4_K_XL", "mtp-M-4B-Q4_0 eagle3-M-9B-Q8_0", "eagle3-M-9B-Q8_0"},
		{"the kind at the end of the name", "M-Q4_K_M", "M-Q8_0-MTP", "M-Q8_0-MTP"},
		{"not one that lacks a shard", "M-Q4_K_M", "mtp-M-Q4_0-00001-of-00002 eagle3-M-Q8_0", "eagle3-M-Q8_0"},
	} {
		t.Run(test.name, func(t *testing.T) {
			sizes := map[string]int{test.model + ".gguf": 1200}
			for draft := range strings.FieldsSeq(test.drafts) {
				sizes[draft+".gguf"] = 50
			}
			w := find(t, repository(t, sizes))
			Equal(t, w.Name, test.model)
			if w.Draft == nil {
				t.Fatal("the model has no draft")
			}
			Equal(t, w.Draft.Name, test.want)
		})
	}
}

func TestAPreferredQuantCountsOnlyIfNoneIsNamed(t *testing.T) {
	h := repository(t, map[string]int{"M-Q4_K_M.gguf": 9, "M-UD-Q4_K_M.gguf": 9, "M-Q8_0.gguf": 9})
	for _, test := range []struct{ name, quant, preferred, want string }{
		{"preferred", "", "UD-Q4_K_M", "M-UD-Q4_K_M"},
		{"absent", "", "MXFP4", "M-Q4_K_M"},
		{"named", "Q8_0", "UD-Q4_K_M", "M-Q8_0"},
	} {
		t.Run(test.name, func(t *testing.T) {
			w, err := h.Find(t.Context(), Ref{"o/r", test.quant}, test.preferred)
			NoError(t, err)
			Equal(t, w.Name, test.want)
		})
	}
}

func TestAnUnfinishedDraftIsNoticed(t *testing.T) {
	for name, want := range map[string]bool{
		"eagle3-M-Q8_0.gguf.0123456789ab.part": true,
		"M-Q8_0-MTP.gguf.0123456789ab.part":    true,
		"M-Q8_0.gguf.0123456789ab.part":        false,
		"eagle3-M-Q8_0.gguf":                   false,
	} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "M-MTP-GGUF")
			NoError(t, os.Mkdir(dir, 0o700))
			NoError(t, os.WriteFile(filepath.Join(dir, name), nil, 0o600))
			Equal(t, HasUnfinishedDraft(dir), want)
		})
	}
}
