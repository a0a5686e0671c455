package localmodel

import (
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestFailureBeginsWithItsCause(t *testing.T) {
	// These lines are from a log of llama.cpp b9222.
	const (
		progress = "0.00.028.417 W common_init_from_params: warming up the model with an empty run - please wait ... (--no-warmup to disable)\n" +
			"0.00.055.319 I srv    load_model: loading draft model 'eagle.gguf'\n"
		errors = "0.00.056.519 E llama_model_load: error loading model: unknown model architecture: 'eagle3'\n" +
			"0.00.057.406 E llama_model_load_from_file_impl: failed to load model\n" +
			"0.00.057.423 E srv    load_model: failed to load draft model, 'eagle.gguf'\n"
		cleanup = "0.00.057.443 I srv    operator(): operator(): cleaning up before exit...\n"
		ended   = "pith: llama-server ended: exit status 1\n"
	)
	for _, row := range []struct{ name, log, want string }{
		{"a whole log", progress + errors + cleanup + ended, errors},
		{"a log that lost its errors", progress + ended, ended},
		{"CRLF and blank lines", strings.ReplaceAll(progress+ended, "\n", "\r\n\r\n"), ended},
		{"a server without a keeper", progress, "The log names no error.\n"},
		{"an empty log", "", "The log names no error.\n"},
		{"a wrong argument", "error: invalid argument: --x\n" + ended, "error: invalid argument: --x\n" + ended},
		{"a log without levels", "a\nb\nc\n" + ended, "b\nc\n" + ended},
	} {
		t.Run(row.name, func(t *testing.T) {
			Equal(t, strings.Join(linesOfFailure(row.log), "\n")+"\n", row.want)
		})
	}
}
