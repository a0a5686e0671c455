package models

import (
	"path/filepath"
	"testing"

	"github.com/pith/pith/internal/models/localmodel"
)

func TestANewModelTakesTheIDOfAnAbsentOneOnlyIfNoArgumentsAreLost(t *testing.T) {
	for _, test := range []struct {
		name string
		args []string
		want string
	}{
		{"without arguments", nil, "qwen"},
		{"with arguments", []string{"--ctx-size", "65536"}, "qwen-2"},
	} {
		t.Run(test.name, func(t *testing.T) {
			absent := localmodel.Model{ID: "qwen", File: filepath.Join(t.TempDir(), "qwen.gguf"), Args: test.args}
			if got := identify(localmodel.Model{File: "qwen.gguf"}, []localmodel.Model{absent}).ID; got != test.want {
				t.Errorf("got the id %s, want %s", got, test.want)
			}
		})
	}
}
