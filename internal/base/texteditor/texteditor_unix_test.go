//go:build unix

package texteditor

import (
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestBlankChoicesArePassedOver(t *testing.T) {
	env := map[string]string{"VISUAL": " ", "EDITOR": "vi\n"}
	getenv := func(name string) string { return env[name] }
	Equal(t, Choose("code -w", getenv), "code -w")
	Equal(t, Choose(" ", getenv), "vi")
	clear(env)
	Equal(t, Choose("", getenv), "nano")
}

func TestTheShellReadsTheEditorButNotThePath(t *testing.T) {
	out, err := Editor(`A=1 printf '[%s]' "b c"`).Command(t.Context(), "$(echo d) *").Output()
	NoError(t, err)
	Equal(t, string(out), "[b c][$(echo d) *]")
}

func TestAPlainEditorGetsSignalsItself(t *testing.T) {
	Equal(t, JSON(Editor("code  -w").Command(t.Context(), "a b").Args), `["code","-w","a b"]`)
}
