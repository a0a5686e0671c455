package config

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"
)

const (
	commandTimeout = 10 * time.Second
	// commandPipeDelay ends the wait for output that a daemon, such as a key
	// agent that the command started, keeps open.
	commandPipeDelay = 200 * time.Millisecond
	maxCommandOutput = 1 << 20
)

// Secret is an API key or a header's value: a literal, text with $VAR or
// ${VAR} in it, or a !command. The zero value is no secret.
type Secret struct {
	// resolve is a closure, so that neither fmt nor an encoder can reach the value.
	resolve func(context.Context) (string, error)
	// Origin names the file or variable that holds the secret, if that is known.
	Origin string
	// Unset is a variable that the secret names and that has no value, if there is one.
	Unset string
}

// SecretFunc returns a secret whose value is asked for each time.
func SecretFunc(origin string, resolve func(context.Context) (string, error)) Secret {
	return Secret{resolve: resolve, Origin: origin}
}

// VariableSecret returns the value of a variable, as it is.
func VariableSecret(env Env, name string) Secret {
	secret := LiteralSecret(strings.TrimSpace(env(name)))
	secret.Origin = name
	return secret
}

// CommandSecret returns what a command prints, and runs it again once that is older than lifetime.
func CommandSecret(command string, lifetime time.Duration) Secret {
	secret := parseSecret("!"+command, command, nil).cached(lifetime)
	secret.Origin = command
	return secret
}

// LiteralSecret returns a secret that is exactly value.
func LiteralSecret(value string) Secret {
	if value == "" {
		return Secret{}
	}
	return Secret{resolve: func(context.Context) (string, error) { return value, nil }}
}

// IsZero reports whether there is no secret.
func (s Secret) IsZero() bool { return s.resolve == nil }

// Resolve returns the value, or "" if there is none. Call it for each
// request: a command from models.json runs every time, one from auth.json
// until it has succeeded.
func (s Secret) Resolve(ctx context.Context) (string, error) {
	if s.IsZero() {
		return "", nil
	}
	return s.resolve(ctx)
}

// Format implements [fmt.Formatter] without showing the value.
func (s Secret) Format(f fmt.State, _ rune) {
	if !s.IsZero() {
		_, _ = io.WriteString(f, "[secret]")
	}
}

// parseSecret reads text as a file has it. Origin starts errors, and its last word tells whether the value is masked.
func parseSecret(text, origin string, env Env) Secret {
	if text == "" {
		return Secret{}
	}
	return Secret{Unset: unsetVariable(text, env), resolve: func(ctx context.Context) (value string, err error) {
		if command, ok := strings.CutPrefix(text, "!"); ok {
			value, err = commandOutput(ctx, command)
		} else {
			value, err = interpolate(text, env)
		}
		if err != nil {
			return "", fmt.Errorf("%s: %w", origin, err)
		}
		NoteUse(text, origin, value)
		return value, nil
	}}
}

// unsetVariable returns the first variable that text names and that has no value, or "".
func unsetVariable(text string, env Env) (unset string) {
	if strings.HasPrefix(text, "!") {
		return ""
	}
	// The interpolation ends at that variable, so its error tells nothing more.
	_, _ = interpolate(text, func(name string) string {
		value := env(name)
		if value == "" {
			unset = name
		}
		return value
	})
	return unset
}

// cached returns s with its value kept for lifetime. A failure is not kept, so
// that unlocking a password manager needs no restart.
func (s Secret) cached(lifetime time.Duration) Secret {
	if s.IsZero() {
		return s
	}
	var value string
	var since time.Time
	lock := make(chan struct{}, 1) // Unlike a mutex, a channel lets a caller give up.
	return Secret{
		Origin: s.Origin,
		Unset:  s.Unset,
		resolve: func(ctx context.Context) (_ string, err error) {
			select {
			case lock <- struct{}{}:
				defer func() { <-lock }()
			case <-ctx.Done():
				return "", ctx.Err()
			}
			if value == "" || time.Since(since) > lifetime {
				value, err = s.resolve(ctx)
				// Round drops the monotonic clock, which stands still while the machine sleeps.
				since = time.Now().Round(0)
			}
			return value, err
		},
	}
}

// commandOutput leaves the command and its stderr out of errors: either may
// hold the secret.
func commandOutput(ctx context.Context, command string) (string, error) {
	limited, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	var stdout cappedOutput
	cmd := shellCommand(limited, command)
	cmd.Stdout = &stdout
	cmd.WaitDelay = commandPipeDelay
	err := cmd.Run()
	value := strings.TrimSpace(stdout.String())
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case stdout.Len() > maxCommandOutput:
		return "", fmt.Errorf("its command printed over the limit of %d MB: it must print only the value", maxCommandOutput>>20)
	case limited.Err() != nil:
		return "", fmt.Errorf("its command did not finish in %v: run it in a shell to see what it waits for", commandTimeout)
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return "", fmt.Errorf("its command failed (%w): run it in a shell to see why", err)
	case value == "":
		return "", errors.New("its command printed nothing: it must print the value on standard output")
	}
	return value, nil
}

// cappedOutput fails once it is over maxCommandOutput, which closes the command's pipe.
type cappedOutput struct{ strings.Builder }

func (c *cappedOutput) Write(p []byte) (int, error) {
	if c.Len() > maxCommandOutput {
		return 0, io.ErrShortWrite
	}
	return c.Builder.Write(p)
}

func interpolate(text string, env Env) (string, error) {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(text, "$")
		out.WriteString(before)
		if !found {
			return out.String(), nil
		}
		if strings.HasPrefix(rest, "$") || strings.HasPrefix(rest, "!") {
			out.WriteByte(rest[0])
			text = rest[1:]
			continue
		}
		name, after := cutVariable(rest)
		value := "$"
		if name != "" {
			value = env(name)
			if value == "" {
				return "", fmt.Errorf("the variable %s is not set: export it, or write $$ for a literal $", name)
			}
		}
		out.WriteString(value)
		text = after
	}
}

// cutVariable takes NAME or {NAME} off the front of text, if it is there.
func cutVariable(text string) (name, rest string) {
	inner, braced := strings.CutPrefix(text, "{")
	n := 0
	for n < len(inner) && isNameByte(inner[n], n == 0) {
		n++
	}
	if !braced {
		return text[:n], text[n:]
	}
	if rest, closed := strings.CutPrefix(inner[n:], "}"); closed && n > 0 {
		return inner[:n], rest
	}
	return "", text
}

func isNameByte(c byte, first bool) bool {
	if '0' <= c && c <= '9' {
		return !first
	}
	isLower := 'a' <= c && c <= 'z'
	isUpper := 'A' <= c && c <= 'Z'
	return isLower || isUpper || c == '_'
}
