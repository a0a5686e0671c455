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
	c.Models.Current(c.Context()) // the budgets go by the window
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

// parseCompact takes bare budgets only before the focus, so that a number in
// that stays a part of it.
func parseCompact(args string, base int) (opts pith.CompactOptions, err error) {
	var focus []string
	for words := strings.Fields(args); len(words) > 0; words = words[1:] {
		flag, value, joined := strings.Cut(words[0], "=")
		if isFlag := flag == "--keep-messages" || flag == "--keep-tokens"; isFlag && !joined && len(words) > 1 {
			words, value = words[1:], words[1]
		} else if !isFlag {
			flag = ""
			value = words[0]
		}
		count, isCount := feature.Number(value)
		tokens, isSize := size(value, base)
		switch bare := flag == "" && focus == nil; {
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

// size reads "20k" or "1.5M".
func size(word string, base int) (int, bool) {
	digits := strings.TrimRightFunc(word, unicode.IsLetter)
	unit := map[string]int{"k": base, "m": base * base}[strings.ToLower(word[len(digits):])]
	value, err := strconv.ParseFloat(digits, 64)
	return int(min(value*float64(unit), 1e9)), unit > 0 && err == nil && value >= 0
}
