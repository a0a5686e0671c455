package config

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/google/uuid"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/base/textfile"
)

const (
	typeKey   = "api_key"
	typeToken = "oauth"
	// tokenOwner marks our tokens, since --agent-dir can name Pi's folder.
	tokenOwner = "pith"
	// authLockTimeout is long enough for another process to renew a token.
	authLockTimeout = time.Minute
)

type keyEntry struct {
	Type string            `json:"type"`
	Key  string            `json:"key,omitempty"`
	Env  map[string]string `json:"env,omitempty"`
}

type tokenEntry struct {
	Type  string `json:"type"`
	Owner string `json:"owner"`
	Token
	Fields json.RawMessage `json:"extension,omitzero"`
}

func entryFor(token Token) tokenEntry {
	entry := tokenEntry{Type: typeToken, Owner: tokenOwner, Token: token}
	if token.Extension != "" {
		entry.Fields = json.RawMessage(token.Extension)
	}
	return entry
}

func isOurToken(entry jsonfile.Value) bool { return entry.Get("owner").Text() == tokenOwner }

// AuthPath returns the file that credentials are stored in.
func (u *User) AuthPath() string { return filepath.Join(u.Dir, authFile) }

// SaveKey stores an API key, a $VARIABLE or a !command, with the variables that
// the provider needs. It stores nothing unless that gives a key now.
func (u *User) SaveKey(ctx context.Context, providerID, text string, variables map[string]string) error {
	text = strings.TrimSpace(text)
	key, err := parseSecret(text, "the key", u.envBeneath(variables)).Resolve(ctx)
	switch {
	case err != nil:
		return err
	case key == "":
		return errors.New("the key is empty")
	case strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }):
		return errors.New("the key has a space or a character that no key has: copy only the key")
	}
	return u.withAuthLock(ctx, func() error { return u.storeEntry(providerID, keyEntry{typeKey, text, variables}) })
}

// SaveVariables stores an entry without a key, for a provider whose credentials are found through these variables.
func (u *User) SaveVariables(ctx context.Context, providerID string, variables map[string]string) error {
	return u.withAuthLock(ctx, func() error { return u.storeEntry(providerID, keyEntry{Type: typeKey, Env: variables}) })
}

// SaveToken stores the outcome of a sign-in.
func (u *User) SaveToken(ctx context.Context, providerID string, token Token) error {
	return u.withAuthLock(ctx, func() error { return u.storeEntry(providerID, entryFor(token)) })
}

// Forget removes a provider's entry from [User.AuthPath].
func (u *User) Forget(ctx context.Context, providerID string) error {
	return u.withAuthLock(ctx, func() error { return u.storeEntry(providerID, nil) })
}

// ErrSignedOut says that there is no token.
var ErrSignedOut = errors.New("you are signed out")

// Token reads a provider's token from the file, since another process may have renewed it.
func (u *User) Token(providerID string) (Token, error) {
	f, err := jsonfile.Read(u.AuthPath())
	if err != nil {
		return Token{}, err
	}
	entry := f.Root().Get(providerID)
	if !isOurToken(entry) {
		return Token{}, ErrSignedOut
	}
	token := Token{
		Access:   entry.Get("access").Text(),
		Refresh:  entry.Get("refresh").Text(),
		Expires:  int64(entry.Get("expires").Amount()),
		ClientID: entry.Get("clientId").Text(),
		Server:   entry.Get("server").Text(),
	}
	if fields := entry.Get("extension"); fields.IsObject() {
		token.Extension = string(fields.Raw())
	}
	return token, f.Err()
}

// RenewToken replaces a token with what renew makes of it, unless that has been
// done since it was read. One process at a time does so: a server may take a
// refresh token only once, and end the sign-in at a second use.
func (u *User) RenewToken(ctx context.Context, providerID string, old Token, renew func() (Token, error)) (token Token, err error) {
	err = u.withAuthLock(ctx, func() (err error) {
		token, err = u.Token(providerID)
		if err != nil || token != old {
			return err
		}
		token, err = renew()
		if err != nil {
			return err
		}
		return u.storeEntry(providerID, entryFor(token))
	})
	return token, err
}

// HostID returns a UUID for this installation, which it makes up the first time.
func (u *User) HostID(ctx context.Context) (id string, err error) {
	path := filepath.Join(u.Dir, "host-id")
	err = u.withAuthLock(ctx, func() error {
		text, err := textfile.Read(path)
		id = strings.TrimSpace(text)
		if uuid.Validate(id) == nil || err != nil && !textfile.Missing(err) {
			return err
		}
		id = uuid.NewString()
		return os.WriteFile(path, []byte(id+"\n"), 0o600)
	})
	return id, err
}

func (u *User) withAuthLock(ctx context.Context, f func() error) error {
	unlock, err := jsonfile.Lock(ctx, filepath.Join(u.Dir, ".auth.lock"), authLockTimeout)
	if err != nil {
		return err
	}
	defer unlock()
	return f()
}

// CheckStorable fails if the place of a provider's entry is taken by a sign-in of Pi's.
func (u *User) CheckStorable(providerID string) error {
	f, err := jsonfile.Read(u.AuthPath())
	if err != nil {
		return err
	}
	if entry := f.Root().Get(providerID); entry.Get("type").Text() == typeToken && !isOurToken(entry) {
		return fmt.Errorf("%s holds Pi's sign-in to %s, which pith leaves alone: give pith a folder of its own", f.Path, providerID)
	}
	return f.Err()
}

// storeEntry writes a provider's entry to auth.json, or removes it if entry is nil.
func (u *User) storeEntry(providerID string, entry any) error {
	path := u.AuthPath()
	if err := u.CheckStorable(providerID); err != nil {
		return err
	}
	// A file keeps its mode when it is replaced.
	if err := os.Chmod(path, 0o600); err != nil && !textfile.Missing(err) {
		return err
	}
	defer func() {
		u.mu.Lock()
		defer u.mu.Unlock()
		u.stored = nil
	}()
	if entry == nil {
		return jsonfile.Delete(path, providerID)
	}
	return jsonfile.Set(path, []string{providerID}, entry, (*jsonfile.File).Err)
}
