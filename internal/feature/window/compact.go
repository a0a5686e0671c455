package window

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/pith/pith"
	"github.com/pith/pith/internal/feature"
)

func compact(c *feature.Call) error {
	opts, err := parseCompact(c.Args, c.Settings().Display.TokenCountBase)
	if err != nil {
		return err
	}
	c.Models.Current(c.Context()) // This learns the size of the window, on which the budgets depend.
	session := c.Session()
	c.Result.Work = func(ctx context.Context) error {
		result, err := session.Compact(ctx, opts)
		if errors.Is(err, pith.ErrNothingToCompact) {
			return fmt.Errorf("%w; to keep less, give a number of messages, as in: /compact 2", err)
		}
		if err == nil && !c.InTerminal() {
			c.Showf("Compacted the history from %d to about %d tokens.", result.TokensBefore, result.TokensAfter)
		}
		return err
	}
	return nil
}

// parseCompact reads the arguments of /compact. A number without a flag is a budget
// only before the focus, so that a number in the focus stays a part of it.
func parseCompact(args string, base int) (opts pith.CompactOptions, err error) {
	var focus []string
	words := strings.Fields(args)
	for len(words) > 0 {
		var flag, value string
		flag, value, words = cutArgument(words)
		count, isCount := feature.Number(value)
		tokens, isSize := size(value, base)
		bare := flag == "" && focus == nil
		switch {
		case isCount && (flag == "--keep-messages" || bare && opts.KeepMessages == nil):
			opts.KeepMessages = &count
		case isCount && flag == "--keep-tokens":
			opts.KeepTokens = &count
		case isSize && (flag == "--keep-tokens" || bare && opts.KeepTokens == nil):
			opts.KeepTokens = &tokens
		case flag != "":
			return opts, fmt.Errorf("%s needs a number, as in: /compact %[1]s 10", flag)
		default:
			focus = append(focus, value)
		}
	}
	opts.Focus, _ = feature.Unquote(strings.Join(focus, " "))
	return opts, nil
}

// cutArgument takes a flag and its value from the start of words, or else one word as a value without a flag.
func cutArgument(words []string) (flag, value string, rest []string) {
	flag, value, joined := strings.Cut(words[0], "=")
	if flag != "--keep-messages" && flag != "--keep-tokens" {
		return "", words[0], words[1:]
	}
	if !joined && len(words) > 1 {
		return flag, words[1], words[2:]
	}
	return flag, value, words[1:]
}

// size reads a number of tokens such as "20k" or "1.5M". Base is the value of "k".
func size(word string, base int) (int, bool) {
	digits := strings.TrimRightFunc(word, unicode.IsLetter)
	var unit int
	switch strings.ToLower(word[len(digits):]) {
	case "k":
		unit = base
	case "m":
		unit = base * base
	}
	value, err := strconv.ParseFloat(digits, 64)
	valid := unit > 0 && err == nil && value >= 0
	return int(min(value*float64(unit), 1e9)), valid
}
