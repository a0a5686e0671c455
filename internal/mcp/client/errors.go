package client

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

func errDisconnected(cause error) error {
	if cause == nil {
		return errors.New("the server closed the connection")
	}
	return rootCause(cause)
}

// isRefusal reports whether the server itself answered with an error. The SDK
// wraps a failure of HTTP in an error of the same type.
func isRefusal(err error) bool {
	_, answered := errors.AsType[*jsonrpc.Error](err)
	_, unanswered := errors.AsType[*url.Error](err)
	return answered && !unanswered
}

// rootCause strips the SDK's wrapping from an error. The wrapping may quote a URL that contains an API key.
func rootCause(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	if exit, ok := errors.AsType[*exitError](err); ok {
		return exit
	}
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok {
		// The data often says which argument was wrong.
		if len(refusal.Data) > 0 && string(refusal.Data) != "null" {
			return fmt.Errorf("%w: %.2000s", refusal, string(refusal.Data))
		}
		return refusal
	}
	// Sometimes the SDK keeps only the text of the error.
	before, rest, quotesURL := strings.Cut(fmt.Sprint(err), `"http`)
	if quotesURL {
		_, after, _ := strings.Cut(rest, `"`)
		return errors.New(strings.TrimSpace(before) + after)
	}
	return err
}
