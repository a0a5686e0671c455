package config

import (
	"fmt"
	"io"
	"time"
)

// Token is the outcome of a sign-in.
type Token struct {
	Access  string `json:"access"`
	Refresh string `json:"refresh"`
	// Expires is in Unix milliseconds; zero for never.
	Expires int64 `json:"expires"`
	// ClientID and Server are those that issued the token, and so can renew it.
	ClientID string `json:"clientId"`
	Server   string `json:"server"`
	// Extension is set if an extension has issued the token. It is a JSON object with the extension's other fields.
	Extension string `json:"-"`
}

// Format implements [fmt.Formatter] without showing the token.
func (Token) Format(f fmt.State, _ rune) { _, _ = io.WriteString(f, "[token]") }

// Lasts reports whether the token is good for d from now.
func (t Token) Lasts(d time.Duration) bool {
	return t.Expires == 0 || time.Until(time.UnixMilli(t.Expires)) > d
}
