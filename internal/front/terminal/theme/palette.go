package theme

import (
	"image/color"

	"github.com/charmbracelet/x/ansi"
)

// A palette is the handful of colours from which a built-in theme is made.
type palette struct {
	muted, dim, line                                         color.Color
	red, green, yellow, blue, magenta, cyan                  color.Color
	orange                                                   color.Color
	selected, panel, pendingBg, successBg, errorBg, customBg color.Color // These are backgrounds.
}

// colours holds a theme's colour for each role; nil is the terminal's default.
type colours map[Role]color.Color

// faint stands for the terminal's default foreground, dimmed by the terminal.
type faint struct{ color.Gray }

func systemPalette(light bool) palette {
	panel := ansi.BrightBlack
	if light {
		panel = ansi.White
	}
	return palette{
		muted:     faint{},
		dim:       faint{},
		line:      faint{},
		red:       ansi.Red,
		green:     ansi.Green,
		yellow:    ansi.Yellow,
		blue:      ansi.Blue,
		magenta:   ansi.Magenta,
		cyan:      ansi.Cyan,
		orange:    ansi.Yellow,
		selected:  panel,
		panel:     panel,
		pendingBg: panel,
		successBg: panel,
		errorBg:   panel,
		customBg:  panel,
	}
}

func darkPalette() palette {
	return palette{
		muted:     rgb(0xa8a8a8),
		dim:       rgb(0x8e8e8e),
		line:      rgb(0x606060),
		red:       rgb(0xee8b8b),
		green:     rgb(0x96c88c),
		yellow:    rgb(0xe0c07e),
		blue:      rgb(0x86b3ee),
		magenta:   rgb(0xc3a2e8),
		cyan:      rgb(0x7cc5c9),
		orange:    rgb(0xe5a67c),
		selected:  rgb(0x2f3a4b),
		panel:     rgb(0x2b2f37),
		pendingBg: rgb(0x23262c),
		successBg: rgb(0x222a25),
		errorBg:   rgb(0x342527),
		customBg:  rgb(0x2b2835),
	}
}

func lightPalette() palette {
	return palette{
		muted:     rgb(0x585858),
		dim:       rgb(0x707070),
		line:      rgb(0xb0b0b0),
		red:       rgb(0xb32028),
		green:     rgb(0x14761f),
		yellow:    rgb(0x835f00),
		blue:      rgb(0x215fb5),
		magenta:   rgb(0x7b45b3),
		cyan:      rgb(0x0b6d78),
		orange:    rgb(0xa34c12),
		selected:  rgb(0xdbe6f6),
		panel:     rgb(0xebedf1),
		pendingBg: rgb(0xf3f4f6),
		successBg: rgb(0xedf5ed),
		errorBg:   rgb(0xfbecec),
		customBg:  rgb(0xf2eef9),
	}
}

func rgb(hex uint32) color.Color {
	return color.RGBA{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex), A: 0xff}
}

// colours lists every role. Body text keeps the terminal's own colour, and so
// does most of a program: colour is for what should catch the eye.
func (p palette) colours() colours {
	return colours{
		Accent: p.cyan, Border: p.line, BorderAccent: p.cyan, BorderMuted: p.line,
		Success: p.green, Error: p.red, Warning: p.yellow, Muted: p.muted, Dim: p.dim, Text: nil,
		SelectedBg: p.selected, SearchMatchBg: p.selected, SearchMatchText: nil, ScrollbarTrack: p.line, ScrollbarThumb: p.muted,

		ThinkingText: p.dim, UserMessageBg: p.panel, UserMessageText: nil,
		CustomMessageBg: p.customBg, CustomMessageText: nil, CustomMessageLabel: p.magenta,
		ToolPendingBg: p.pendingBg, ToolSuccessBg: p.successBg, ToolErrorBg: p.errorBg, ToolTitle: nil, ToolOutput: p.muted,
		ToolDiffAdded: p.green, ToolDiffRemoved: p.red, ToolDiffContext: p.dim,

		MdHeading: nil, MdLink: p.blue, MdLinkURL: p.dim, MdCode: p.cyan, MdCodeBlock: nil, MdCodeBlockBorder: p.dim,
		MdQuote: p.muted, MdQuoteBorder: p.dim, MdHr: p.line, MdListBullet: p.dim,

		SyntaxComment: p.dim, SyntaxKeyword: p.magenta, SyntaxFunction: p.blue, SyntaxVariable: p.cyan, SyntaxString: p.green,
		SyntaxNumber: p.orange, SyntaxType: p.yellow, SyntaxOperator: nil, SyntaxPunctuation: nil,

		ThinkingOff: p.line, ThinkingMinimal: p.dim, ThinkingLow: p.cyan, ThinkingMedium: p.blue,
		ThinkingHigh: p.magenta, ThinkingXhigh: p.orange, ThinkingMax: p.red, BashMode: p.yellow,
	}
}
