package codemode

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/pith/pith/internal/base/jsonio"
)

const optionsPrefix = "// @options:"

// options are what the first line of a script may set.
type options struct {
	maxOutputBytes int
	// timeout is zero if there is none.
	timeout time.Duration
}

func parseOptions(code string) (options, error) {
	const defaultOutputTokens = 10_000
	opts := options{maxOutputBytes: defaultOutputTokens * bytesPerToken}
	if strings.TrimSpace(code) == "" {
		return opts, errors.New("the script is empty; give JavaScript as code")
	}
	for i, line := range strings.Split(code, "\n") {
		text, hasOptions := strings.CutPrefix(strings.TrimSpace(line), optionsPrefix)
		if !hasOptions {
			continue
		}
		if i > 0 {
			return opts, fmt.Errorf("the script did not run: move %s from line %d to the first line", optionsPrefix, i+1)
		}
		if err := opts.read(text); err != nil {
			return opts, fmt.Errorf(`the script did not run: %w. Write: %s {"max_output_tokens": 2000, "timeout_ms": 60000}`, err, optionsPrefix)
		}
	}
	return opts, nil
}

func (o *options) read(text string) error {
	var given jsonio.Object
	if jsonio.Unmarshal([]byte(text), &given) != nil {
		return errors.New("its options are not a JSON object")
	}
	for _, member := range given {
		if member.Key != "max_output_tokens" && member.Key != "timeout_ms" {
			return fmt.Errorf("there is no option %q", member.Key)
		}
		var number float64
		if jsonio.Unmarshal(member.Value, &number) != nil || number < 1 {
			return fmt.Errorf("%s must be a number of at least 1", member.Key)
		}
		number = min(number, math.MaxInt32)
		if member.Key == "timeout_ms" {
			o.timeout = time.Duration(number) * time.Millisecond
		} else {
			o.maxOutputBytes = int(number) * bytesPerToken
		}
	}
	return nil
}
