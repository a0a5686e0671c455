// Package input turns the bytes that a terminal sends into keys, pastes and
// reports.
package input

// Enable asks for bracketed paste, focus reports, and keys that keep their
// modifiers, by both xterm's and kitty's protocol. A terminal ignores what it
// does not know. Disable undoes that.
const (
	Enable  = "\x1b[?2004h\x1b[?1004h\x1b[>4;2m\x1b[>5u"
	Disable = "\x1b[<u\x1b[>4;0m\x1b[?1004l\x1b[?2004l"
)

// Kind says what an [Event] is.
type Kind int

const (
	// Key is a key press.
	Key Kind = iota
	// Paste is pasted text, whether or not the terminal marked it as such.
	Paste
	// Flood stands for a paste over [MaxPaste], which is dropped.
	Flood
	// Focus says that the terminal has gained the focus.
	Focus
	// Blur says that it has lost it.
	Blur
	// Background is the reply to a query for the background colour (OSC 11).
	Background
	// Closed says that the input has ended. It is the last event.
	Closed
)

// Event is something that the terminal sent.
type Event struct {
	Kind Kind
	// Key is spelled as by keys.Normalize: "a", "shift+l", "space", "ctrl+c".
	Key string
	// Text is what a printable key types, or a paste with LF line ends. It is
	// valid UTF-8, but a paste may hold control characters.
	Text string
	// Dark describes a Background.
	Dark bool
}
