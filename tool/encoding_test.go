package tool_test

import (
	"encoding/base64"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/tool"
)

func TestWriteKeepsTheFormOfAFile(t *testing.T) {
	for name, c := range map[string]struct{ old, content, want string }{
		"a byte order mark and CRLF": {"\uFEFFa\r\nb\r\n", "a\nc\n", "\uFEFFa\r\nc\r\n"},
		"as the model read them":     {"\uFEFFa\r\nb\r\n", "\uFEFFa\r\nc\nd", "\uFEFFa\r\nc\r\nd"},
		"mixed endings":              {"a\nb\r\nc\n", "a\nb\nnew\nc\n", "a\nb\r\nnew\r\nc\n"},
		"CRLF that is asked for":     {"a\n", "a\r\n", "a\r\n"},
		"nothing":                    {"\uFEFFa\r\n", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, files{"f": c.old})
			p.call(tool.Write(), `{"path":"f","content":`+testkit.JSON(c.content)+`}`)
			p.checkFile("f", c.want)
		})
	}
}

func TestAFileInAnotherEncodingIsNotDamaged(t *testing.T) {
	const latin1 = "name\ncaf\xe9 = 1\n"
	for name, c := range map[string]struct {
		tool            tool.Tool
		old, args, want string
	}{
		"written back as it was read": {tool.Write(), latin1, `"content":"name\ncaf\ufffd = 2\n"`, "f is not UTF-8 (see line 2)"},
		"written back with a guess":   {tool.Write(), latin1, `"content":"name\ncafé = 2\n"`, "not UTF-8"},
		"an edit that adds a letter":  {tool.Edit(), latin1, `"oldText":"name","newText":"résumé"`, "not UTF-8"},
		"an edit that guesses":        {tool.Edit(), latin1, `"oldText":"caf\ufffd = 1","newText":"café = 2"`, "not UTF-8"},
		"a write over UTF-16":         {tool.Write(), "\xff\xfea\x00", `"content":"b"`, "UTF-16"},
		"an edit of UTF-16":           {tool.Edit(), "\xff\xfea\x00", `"oldText":"a","newText":"bc"`, "UTF-16"},
		"a write over binary data":    {tool.Write(), "SQLite\x00\x01", `"content":"b"`, "binary"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, files{"f": c.old})
			p.checkError(c.tool, `{"path":"f",`+c.args+`}`, c.want)
			p.checkFile("f", c.old)
		})
	}
	t.Run("an edit in ASCII", func(t *testing.T) {
		p := newProject(t, files{"f": latin1})
		p.check(tool.Edit(), `{"path":"f","oldText":"caf\ufffd = 1","newText":"caf\ufffd = 2"}`, "Made 1 edit in f\nNow, with line numbers:\n2:caf\uFFFD = 2")
		p.checkFile("f", "name\ncaf\xe9 = 2\n")
	})
}

// encoded returns that many characters of base64.
func encoded(size int) string {
	data := make([]byte, size*3/4)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return base64.StdEncoding.EncodeToString(data)
}

func wrapped(text, between string) string {
	var lines []string
	for line := range slices.Chunk([]byte(text), 64) {
		lines = append(lines, string(line))
	}
	return strings.Join(lines, between)
}

func TestReadLeavesOutEncodedData(t *testing.T) {
	const (
		before = "{\n \"cells\": [{\n  \"outputs\": [{\"data\": {\n   \"image/png\": \""
		after  = "\"\n  }}],\n  \"source\": [\"plt.plot(x)\"]\n }]\n}\n"
	)
	for name, c := range map[string]struct{ file, want string }{
		"a plot in a notebook":    {before + encoded(40<<10) + after, before + "[40 KB of encoded data left out]" + after},
		"a plot over the caps":    {before + encoded(300<<10) + after, before + "[300 KB of encoded data left out]" + after},
		"a plot with line breaks": {before + wrapped(encoded(64<<10), `\n`) + after, before + "[66 KB of encoded data left out]" + after},
		"two data addresses": {
			`<img src="data:image/png;base64,` + encoded(2048) + `"><img src="data:image/png;base64,` + encoded(4096) + `">`,
			`<img src="data:image/png;base64,[2 KB of encoded data left out]"><img src="data:image/png;base64,[4 KB of encoded data left out]">`,
		},
		"an attachment": {"Subject: x\n\n" + wrapped(encoded(64<<10), "\n") + "\n--end\n", "Subject: x\n\n[65 KB of encoded data left out]\n--end\n"},
	} {
		t.Run(name, func(t *testing.T) {
			newProject(t, files{"f": c.file}).check(tool.Read(tool.ReadOptions{}), `{"path":"f"}`, c.want)
		})
	}
}

func TestReadShowsWhatOnlyLooksEncoded(t *testing.T) {
	for name, file := range map[string]string{
		"a hash":           `"integrity": "sha512-` + encoded(88) + `"`,
		"a list of hashes": strings.Repeat(strings.Repeat("0123456789abcdef", 4)+"\n", 50),
		"escaped text":     strings.Repeat(`\u4E2d`, 200),
		"a long number":    strings.Repeat("1234567890", 100),
		"a gene":           strings.Repeat("GATTACA", 100) + "\n" + strings.Repeat(strings.Repeat("ACGT", 20)+"\n", 50),
		"a list of paths":  strings.Repeat(`  "Experiments/ResNet/ImageNet/learning_rate_sweep/seed_42/checkpoint_007",`+"\n", 50),
		"constants":        strings.Repeat("  WINDOWS_SECURITY_AUDITING_EVENT_CATEGORY_RESERVED_FOR_LATER_07=0x1F,\n", 50),
		"minified code":    strings.Repeat("var a1=b2(c3);", 200),
	} {
		t.Run(name, func(t *testing.T) {
			newProject(t, files{"f": file}).check(tool.Read(tool.ReadOptions{}), `{"path":"f"}`, file)
		})
	}
}
