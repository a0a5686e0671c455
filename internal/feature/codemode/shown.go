package codemode

import (
	"encoding/json"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/llm"
)

// Script returns the code of a call, for a front end. The arguments are as the model wrote them.
func Script(arguments json.RawMessage) string {
	var args parameters
	_ = jsonio.Unmarshal(repair(arguments), &args) // A call without code shows none.
	return args.Code
}

// SplitResult returns a script's output and its error, without the words that only the model needs.
func SplitResult(result *llm.Message) (printed, failure string) {
	_, printed, hasRun := strings.Cut(result.Content.Text(), outputHeading)
	switch {
	case !hasRun && result.IsError:
		return "", result.Content.Text()
	case !hasRun:
		return result.Content.Text(), ""
	}
	if at := strings.LastIndex(printed, errorHeading); at >= 0 && result.IsError {
		failure = printed[at+len(errorHeading):]
		printed = printed[:at]
	}
	for _, report := range []string{noCalls, callsHeading} {
		failure, _, _ = strings.Cut(failure, "\n\n"+report)
	}
	return strings.NewReplacer(consoleStart, "", consoleEnd, "", noOutput, "").Replace(printed), failure
}
