package cells

// An escape recognises escape sequences, a character at a time.
type escape struct {
	state      escapeState
	parameters []byte // These are the parameters of the latest control sequence.
	malformed  bool   // That sequence is private, invalid or too long, and is ignored.
}

type escapeState uint8

const (
	outside        escapeState = iota
	afterEscape                // ESC has come.
	inIntermediate             // ESC and a byte such as "(" have come.
	inCommand                  // A control sequence (CSI) is open.
	inString                   // An OSC, DCS, APC, PM or SOS string is open.
)

// A characterKind says what a character turned out to be.
type characterKind uint8

const (
	ordinary   characterKind = iota // The character is not part of a sequence.
	inSequence                      // It is part of a sequence.
	command                         // It ends a well-formed control sequence.
)

const (
	esc = '\x1b'

	// A C1 control is short for ESC and the character this far below it.
	c1Offset = 0x40

	maxParameters = 128
)

// next advances the state by one character.
func (e *escape) next(r rune) characterKind {
	switch {
	case r == esc:
		e.state = afterEscape
	case r >= 0x80 && r <= 0x9f:
		e.begin(r - c1Offset)
	case e.state == outside:
		return ordinary
	case r == '\x18' || r == '\x1a': // CAN and SUB abandon a sequence.
		e.state = outside
	case e.state == inString:
		if r == '\a' {
			e.state = outside
		}
	case r < ' ' || r == '\x7f':
		return ordinary
	case r > '~':
		e.state = outside
		return ordinary
	case e.state == inCommand:
		return e.nextOfCommand(r)
	case r < '0':
		e.state = inIntermediate
	case e.state == afterEscape:
		e.begin(r)
	default:
		e.state = outside
	}
	return inSequence
}

// begin takes the character after ESC.
func (e *escape) begin(r rune) {
	switch r {
	case '[':
		e.state = inCommand
		e.parameters = e.parameters[:0]
		e.malformed = false
	case ']', 'P', '_', '^', 'X':
		e.state = inString
	default:
		e.state = outside
	}
}

func (e *escape) nextOfCommand(r rune) characterKind {
	switch {
	case r >= '@':
		e.state = outside
		if !e.malformed {
			return command
		}
	case r >= '0' && r <= ';' && len(e.parameters) < maxParameters:
		e.parameters = append(e.parameters, byte(r))
	default:
		e.malformed = true
	}
	return inSequence
}
