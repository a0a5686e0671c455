// Package callid makes the ids of a conversation's tool calls distinct. Some
// servers give every call the same id, or none, and strict APIs refuse that.
package callid

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"strconv"
	"strings"
)

const (
	// shortLength is the only length that Mistral's templates take.
	shortLength = 9
	// maxStem leaves room for a counter within the 40 characters that OpenAI takes.
	maxStem = 32
)

// New returns a random id that every template takes.
func New() string { return rand.Text()[:shortLength] }

// Set holds the ids that a conversation has used. The zero value is empty.
type Set struct{ taken map[string]struct{} }

// Claim returns the id for the conversation's next call: the given one if it is
// new, and otherwise another. The result depends only on the calls before it, so
// it is the same in every request, and after a restart.
func (s *Set) Claim(id string) string {
	if s.taken == nil {
		s.taken = map[string]struct{}{}
	}
	claimed := id
	for n := len(s.taken); claimed == "" || s.Has(claimed); n++ {
		claimed = variant(id, n)
	}
	s.taken[claimed] = struct{}{}
	return claimed
}

// Len counts the ids that were claimed.
func (s *Set) Len() int { return len(s.taken) }

// Has reports whether id was claimed.
func (s *Set) Has(id string) bool {
	_, taken := s.taken[id]
	return taken
}

// variant keeps the form of an id that ends in a counter, such as "call_0" or
// "functions.read:0", because some models copy that form and their servers parse it.
func variant(id string, n int) string {
	stem := strings.TrimRight(id, "0123456789")
	hasCounter := stem != id && strings.LastIndexAny(stem, "_:-") == len(stem)-1
	if hasCounter && len(stem) <= maxStem {
		return stem + strconv.Itoa(n)
	}
	sum := sha256.Sum256(fmt.Append(nil, id, " ", n))
	return fmt.Sprintf("%x", sum)[:shortLength]
}
