package review

import (
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestStatusNamesThePartInHand(t *testing.T) {
	const progress = "reviewer: 2 calls, 9k tokens · done\nreviewer: 1k tokens · thinking\nreviewer: waiting for a free slot"
	Equal(t, status(progress, 3), "Reviewing part 2 of 3 · thinking")
}
