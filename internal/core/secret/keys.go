package secret

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/pith/pith/internal/base/jsonio"
)

// Keys masks a list of secrets that may change. Its methods may be called
// concurrently, and a nil Keys masks nothing.
type Keys struct {
	list func() []string

	mu sync.Mutex
	// matcher was built for listed.
	matcher *matcher
	listed  []string
}

// NewKeys returns the Keys that ask list each time, or nil if list is nil.
func NewKeys(list func() []string) *Keys {
	if list == nil {
		return nil
	}
	return &Keys{list: list}
}

// current returns the matcher for the list as it is now.
func (k *Keys) current() *matcher {
	listed := slices.Sorted(slices.Values(k.list()))
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.matcher == nil || !slices.Equal(listed, k.listed) {
		k.matcher = newMatcher(listed, MaskOf)
		k.listed = listed
	}
	return k.matcher
}

// Mask returns text with a mask in place of each secret, also of one that is
// escaped or encoded, or of which a cut has left only a part.
func (k *Keys) Mask(text string) string {
	if k == nil || text == "" {
		return text
	}
	return k.current().mask(text, wholeText)
}

// MaskPartial is [Keys.Mask] for a text that is still growing. It leaves out an
// end that may turn out to be the start of a secret.
func (k *Keys) MaskPartial(text string) string {
	if k == nil || text == "" {
		return text
	}
	m := k.current()
	return m.mask(m.mask(text, streamSoFar), wholeText)
}

// MaskJSON masks the strings in data, however they are escaped. Data that holds no secret is returned as it is.
func (k *Keys) MaskJSON(data json.RawMessage) json.RawMessage {
	if k == nil || len(data) == 0 {
		return data
	}
	m := k.current()
	changed := false
	masked, err := jsonio.MapStrings(data, func(_, text string) string {
		result := m.mask(text, streamEnd)
		changed = changed || result != text
		return result
	})
	if err != nil {
		return []byte(m.mask(string(data), wholeText))
	}
	if !changed {
		return data
	}
	return masked
}

// MaskError returns an error that matches all that err matches, and has its text masked.
func (k *Keys) MaskError(err error) error {
	if k == nil || err == nil {
		return err
	}
	masked := k.Mask(err.Error())
	if masked == err.Error() {
		return err
	}
	return &maskedError{text: masked, cause: err}
}

type maskedError struct {
	text  string
	cause error
}

func (e *maskedError) Error() string { return e.text }
func (e *maskedError) Unwrap() error { return e.cause }

// HasMask reports whether text holds the mask of one of the secrets.
func (k *Keys) HasMask(text string) bool {
	if k == nil || !strings.Contains(text, maskStart) { // Listing the secrets may read files.
		return false
	}
	return slices.ContainsFunc(k.current().forms, func(f form) bool { return strings.Contains(text, MaskOf(f.secret)) })
}
