package syntax

import (
	"context"
	"errors"
	goparser "go/parser"
	"go/scanner"
	"go/token"
	"strings"

	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/css"
	"github.com/tdewolff/parse/v2/js"
	shell "mvdan.cc/sh/v3/syntax"
)

func parseGo(_ context.Context, text string) (*fault, bool) {
	_, err := goparser.ParseFile(token.NewFileSet(), "", text, goparser.SkipObjectResolution)
	if list, ok := errors.AsType[scanner.ErrorList](err); ok && len(list) > 0 {
		return faultAt(text, list[0].Pos.Offset, list[0].Msg), true
	}
	return nil, err == nil
}

// parseJavaScript accepts a module or a script. It cannot tell about JSX, decorators and Flow's types.
func parseJavaScript(_ context.Context, text string) (*fault, bool) {
	if strings.HasPrefix(text, "#!") {
		text = "//" + text[len("#!"):]
	}
	var furthest *parse.Error
	for _, options := range []js.Options{{}, {Inline: true}} {
		_, err := js.Parse(parse.NewInputString(text), options)
		failure, ok := errors.AsType[*parse.Error](err)
		if !ok {
			return nil, err == nil
		}
		if furthest == nil || failure.Line > furthest.Line {
			furthest = failure
		}
	}
	_, line := lineAt(text, furthest.Line)
	for _, sign := range []string{"unexpected <", "unexpected @", "too many nested"} {
		if strings.Contains(furthest.Message, sign) {
			return nil, false
		}
	}
	// The parser lacks some newer syntax, and takes await for a keyword everywhere.
	for _, sign := range []string{"@", "using ", "await", "accessor ", " with {", " assert {", "import defer", "import source"} {
		if strings.Contains(line, sign) {
			return nil, false
		}
	}
	if strings.Contains(text, "@flow") {
		return nil, false
	}
	return &fault{line: furthest.Line, message: furthest.Message}, true
}

// parseCSS checks only the braces. Browsers skip any other fault, and preprocessors add syntax of their own.
func parseCSS(_ context.Context, text string) (*fault, bool) {
	input := parse.NewInputString(text)
	lexer := css.NewLexer(input)
	var open []int
	for {
		switch kind, _ := lexer.Next(); {
		case kind == css.LeftBraceToken:
			open = append(open, input.Offset())
		case kind == css.RightBraceToken && len(open) == 0:
			return faultAt(text, input.Offset(), "this } closes nothing"), true
		case kind == css.RightBraceToken:
			open = open[:len(open)-1]
		case kind == css.BadStringToken, kind == css.BadURLToken:
			return nil, false
		case kind == css.ErrorToken && len(open) > 0:
			return faultAt(text, open[len(open)-1], "this { is never closed"), true
		case kind == css.ErrorToken:
			return nil, true
		}
	}
}

// parseShell has bash confirm a fault, since the parser refuses a few things that bash takes.
func (c checker) parseShell(ctx context.Context, text string) (*fault, bool) {
	_, err := shell.NewParser().Parse(strings.NewReader(text), "")
	failure, ok := errors.AsType[shell.ParseError](err)
	if !ok {
		return nil, err == nil
	}
	if confirmed, sure := c.parserWith(bash)(ctx, text); confirmed == nil && sure {
		return nil, true
	}
	return &fault{line: int(failure.Pos.Line()), message: failure.Text}, true
}
