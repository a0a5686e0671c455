package models

import (
	"path/filepath"
	"testing"

	"github.com/pith/pith/internal/config"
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
			absent := config.LocalModel{ID: "qwen", File: filepath.Join(t.TempDir(), "qwen.gguf"), Args: test.args}
			if got := identify(config.LocalModel{File: "qwen.gguf"}, []config.LocalModel{absent}).ID; got != test.want {
				t.Errorf("got the id %s, want %s", got, test.want)
			}
		})
	}
}
