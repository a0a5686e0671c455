package clipboard

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
)

// A tool is one way to reach the clipboard.
type tool interface {
	read(ctx context.Context) (text, image []byte, err error)
	write(ctx context.Context, text string) error
}

// tools returns those that are installed and fit the desktop, best first.
func (s system) tools() []tool {
	var tools []tool
	add := func(fits bool, program string, t tool) {
		if fits && s.find(program) != "" {
			tools = append(tools, t)
		}
	}
	add(s.os == "darwin", "pbpaste", macOS{s})
	add(s.isWindows(), "powershell.exe", powerShell{s})
	add(s.env("WAYLAND_DISPLAY") != "", "wl-paste", wayland{s})
	add(s.env("DISPLAY") != "", "xclip", xclip{s})
	add(s.env("DISPLAY") != "", "xsel", xsel{s})
	return tools
}

// readOffer reads a clipboard that offers its content in several types, given the outcome of
// listing those types. An error that contains one of emptyPhrases means that the clipboard is empty.
func readOffer(list []byte, listErr error, emptyPhrases []string, get func(kind string) ([]byte, error)) (text, image []byte, err error) {
	if listErr != nil && !slices.ContainsFunc(emptyPhrases, func(s string) bool { return strings.Contains(listErr.Error(), s) }) {
		return nil, nil, listErr
	}
	offered := strings.Fields(string(list))
	for _, kind := range []string{"image/png", "image/jpeg", "image/webp", "image/gif", "image/bmp"} {
		if slices.Contains(offered, kind) {
			image, err = get(kind)
			return nil, image, err
		}
	}
	for _, kind := range []string{"text/plain;charset=utf-8", "UTF8_STRING", "text/plain", "STRING", "text/uri-list"} {
		if slices.Contains(offered, kind) {
			text, err = get(kind)
			return text, nil, err
		}
	}
	return nil, nil, nil
}

type wayland struct{ system }

func (t wayland) read(ctx context.Context) (text, image []byte, err error) {
	list, err := t.output(ctx, "wl-paste", "--list-types")
	return readOffer(list, err, []string{"Nothing is copied", "No selection"}, func(kind string) ([]byte, error) {
		return t.output(ctx, "wl-paste", "--no-newline", "--type", kind)
	})
}

func (t wayland) write(ctx context.Context, text string) error {
	return t.feed(ctx, text, "wl-copy", "--type", "text/plain;charset=utf-8")
}

type xclip struct{ system }

func (t xclip) read(ctx context.Context) (text, image []byte, err error) {
	get := func(kind string) ([]byte, error) {
		return t.output(ctx, "xclip", "-selection", "clipboard", "-o", "-t", kind)
	}
	list, err := get("TARGETS")
	return readOffer(list, err, []string{"not available", "no owner"}, get)
}

func (t xclip) write(ctx context.Context, text string) error {
	return t.feed(ctx, text, "xclip", "-selection", "clipboard", "-i")
}

// xsel knows only text.
type xsel struct{ system }

func (t xsel) read(ctx context.Context) (text, image []byte, err error) {
	text, err = t.output(ctx, "xsel", "--clipboard", "--output")
	return text, nil, err
}

func (t xsel) write(ctx context.Context, text string) error {
	return t.feed(ctx, text, "xsel", "--clipboard", "--input")
}

type macOS struct{ system }

func (t macOS) read(ctx context.Context) (text, image []byte, err error) {
	kinds, _ := t.output(ctx, "osascript", "-e", "clipboard info") // Text can be read without the list.
	switch {
	case bytes.Contains(kinds, []byte("furl")): // This is a file, which also offers its icon.
		text, err = t.output(ctx, "osascript", "-e", "POSIX path of (the clipboard as «class furl»)")
		return bytes.TrimSuffix(text, []byte("\n")), nil, err
	case bytes.Contains(kinds, []byte("PNGf")):
		out, err := t.output(ctx, "osascript", "-e", "the clipboard as «class PNGf»")
		if err != nil {
			return nil, nil, err
		}
		image, err = hex.DecodeString(strings.TrimRight(strings.TrimPrefix(string(out), "«data PNGf"), "»\n"))
		return nil, image, err
	}
	text, err = t.output(ctx, "pbpaste")
	return text, nil, err
}

func (t macOS) write(ctx context.Context, text string) error { return t.feed(ctx, text, "pbcopy") }

// powerShell passes all data as base64, out of reach of the console's code page.
type powerShell struct{ system }

const (
	readScript = `Add-Type -AssemblyName System.Windows.Forms, System.Drawing; ` +
		`$image = [Windows.Forms.Clipboard]::GetImage(); ` +
		`if ($image) { $png = New-Object IO.MemoryStream; $image.Save($png, [Drawing.Imaging.ImageFormat]::Png); ` +
		`'image:' + [Convert]::ToBase64String($png.ToArray()) } ` +
		`else { 'text:' + [Convert]::ToBase64String([Text.Encoding]::UTF8.GetBytes([Windows.Forms.Clipboard]::GetText())) }`
	writeScript = `Set-Clipboard -Value ([Text.Encoding]::UTF8.GetString([Convert]::FromBase64String([Console]::In.ReadToEnd())))`
)

func (t powerShell) read(ctx context.Context) (text, image []byte, err error) {
	out, err := t.output(ctx, "powershell.exe", "-NoProfile", "-NonInteractive", "-STA", "-Command", readScript)
	if err != nil {
		return nil, nil, err
	}
	kind, encoded, _ := strings.Cut(strings.TrimSpace(string(out)), ":")
	data, err := base64.StdEncoding.DecodeString(encoded)
	switch {
	case err == nil && kind == "image":
		return nil, data, nil
	case err == nil && kind == "text":
		return data, nil, nil
	}
	return nil, nil, errors.New("powershell.exe answered with neither text nor an image")
}

func (t powerShell) write(ctx context.Context, text string) error {
	return t.feed(ctx, base64.StdEncoding.EncodeToString([]byte(text)), "powershell.exe", "-NoProfile", "-NonInteractive", "-Command", writeScript)
}
