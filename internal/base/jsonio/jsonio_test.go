package jsonio

import (
	"bytes"
	"errors"
	"io"
	"testing"
)

func TestRepair(t *testing.T) {
	for text, want := range map[string]string{
		`{"b": 1.0, "a": "\u00e9\ud83d"}`: "{\"b\":1.0,\"a\":\"é\uFFFD\"}",
		"{\"a\":\"x\ty\nz\"}":             `{"a":"x\ty\nz"}`,
		`{"a":"\d \\ \" \user",}`:         `{"a":"\\d \\ \" \\user"}`,
		`[None, True,False, "None"]`:      `[null,true,false,"None"]`,
		`["a,]" , ]`:                      `["a,]"]`,
	} {
		if got, err := Repair([]byte(text)); err != nil || string(got) != want {
			t.Errorf("Repair(%q) = %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestRepairNeverSuppliesAnEnd(t *testing.T) {
	const whole = "{\"a\":[\"x\\n\ny\\u00e9\",12,true]}"
	for i := 1; i < len(whole); i++ {
		if got, err := Repair([]byte(whole[:i])); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("Repair(%q) = %s, %v", whole[:i], got, err)
		}
	}
}

// What has been repaired has the same bytes after a trip through a file.
func FuzzRepair(f *testing.F) {
	f.Add([]byte("{\"a\":\"\xff\u2028\\/\n\",}"))
	f.Fuzz(func(t *testing.T, text []byte) {
		value, err := Repair(text)
		if err != nil {
			return
		}
		if again, err := Normalize(value); err != nil || !bytes.Equal(again, value) {
			t.Errorf("%s became %s, %v", value, again, err)
		}
	})
}
