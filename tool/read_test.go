package tool_test

import (
	"bytes"
	"image"
	"image/png"
	"runtime"
	"strings"
	"testing"

	"github.com/pith/pith/llm"
	"github.com/pith/pith/tool"
)

func TestReadRanges(t *testing.T) {
	wide := strings.Repeat("x", 1023) + "\n"
	p := newProject(t, files{"short": "a\r\ncaf\xe9", "long": numbers(1, 2500), "wide": strings.Repeat(wide, 51), "empty": ""})
	p.check(read(), `{"path":"short"}`, "a\r\ncaf\uFFFD")
	p.check(read(), `{"path":"short","offset":0,"limit":1e30}`, "a\r\ncaf\uFFFD")
	p.check(read(), `{"path":"empty"}`, "(empty file)")
	p.check(read(), `{"path":"long","offset":501.0}`, numbers(501, 2500))
	result := p.check(read(), `{"file_path":"long","offset":"10","limit":"2"}`, "10\n11\n\n[Showing lines 10-11 of 2500. Use offset=12 to continue.]")
	if result.Details != nil {
		t.Errorf("a limit that was asked for gave details %s", result.Details)
	}
	result = p.check(read(), `{"path":"long"}`, numbers(1, 2000)+"\n[Showing lines 1-2000 of 2500. Use offset=2001 to continue.]")
	checkDetails(t, result, `{"truncation":{"truncated":true,"truncatedBy":"lines","totalLines":2500,`)
	result = p.check(read(), `{"path":"wide","offset":1}`, strings.Repeat(wide, 50)+"\n[Showing lines 1-50 of 51. Use offset=51 to continue.]")
	checkDetails(t, result, `"truncatedBy":"bytes"`)
}

func TestReadOfAHugeLineTakesConstantMemory(t *testing.T) {
	p := newProject(t, files{"huge": "a\n" + strings.Repeat("€", 10<<20) + "\nb\n"})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	p.check(read(), `{"path":"huge"}`, "a\n\n[Showing lines 1-1 of 3. Use offset=2 to continue.]")
	p.check(read(), `{"path":"huge","offset":2}`, strings.Repeat("€", 17066)+
		"\n\n[Line 2 of 3 is too long to show whole. For more of it, use bash: sed -n 2p FILE | tail -c +51199 | head -c 50000]")
	p.check(read(), `{"path":"huge","offset":3}`, "b\n")
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 4<<20 {
		t.Errorf("allocated %d bytes", allocated)
	}
}

func TestReadSaysWhyNot(t *testing.T) {
	p := newProject(t, files{"dir/README.md": "a\nb\n", "program": "\x7fELF\x00", "wide": "\xff\xfea\x00", "cut.png": "\x89PNG\r\n\x1a\n"})
	p.checkError(read(), `{"path":""}`, "path is empty")
	p.checkError(read(), `{"path":"program"}`, "binary file of 5 bytes")
	p.checkError(read(), `{"path":"wide"}`, "UTF-16")
	p.checkError(read(), `{"path":"cut.png"}`, "cannot decode")
	p.checkError(read(), `{"path":"missing"}`, "does not exist (the working directory is "+p.Sandbox.Dir())
	p.checkError(read(), `{"path":"@dir/README.md"}`, "did you mean dir/README.md?")
	p.checkError(read(), `{"path":"dir/README.md","offset":3}`, "the last line of dir/README.md is 2")
	p.checkError(read(), `{"path":"dir/README.md","offset":-1}`, "from 1")
}

func TestReadImage(t *testing.T) {
	var data bytes.Buffer
	if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, 4000, 10))); err != nil {
		t.Fatal(err)
	}
	p := newProject(t, files{"no-extension": data.String(), "Shot 1.02\u202fPM.png": data.String()})
	result := p.check(read(), `{"path":"no-extension"}`, "Image no-extension, 4000x10, shown at 2000x5")
	if len(result.Content) != 2 || result.Content[1].Type != llm.BlockImage {
		t.Errorf("got %d blocks", len(result.Content))
	}
	p.check(tool.Read(tool.ReadOptions{KeepImageSize: true}), `{"path":"Shot 1.02 PM.png"}`, "Image Shot 1.02\u202fPM.png, 4000x10")
}

func TestReadServesTheManualWithoutTheSandbox(t *testing.T) {
	p := newProject(t, nil)
	p.Sandbox = nil
	p.check(read(), `{"path":"pith://docs/tools.md"}`, "tools")
	p.check(read(), `{"path":"pith://docs/../README.md","offset":2}`, "two\n")
	p.check(read(), `{"path":"pith://docs/"}`, "pith://docs/tools.md\n")
	p.check(read(), `{"path":"pith://"}`, "pith://README.md\npith://docs/tools.md\n")
	p.checkError(read(), `{"path":"pith://../x"}`, "The pages are:\npith://README.md\n")
	p.checkError(tool.Write(), `{"path":"pith://x","content":""}`, "only the read tool")
}
