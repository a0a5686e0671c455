package editor

import (
	"slices"
	"strings"
)

const maxCount = 9999

// A command is a complete series of keys in normal or visual mode, such as "a2dfx.
type command struct {
	register string
	// count is zero if none was typed.
	count int
	// operator is "d", "c", "y", ">", "<", "g~", "gu", "gU" or "".
	operator string
	// name is a motion, a text object, or a command that takes no operator.
	name string
	// character follows f, F, t, T and r.
	character string

	// These are for repeating the command: the size of its selection, the
	// number of characters that were then erased before the cursor, and the text that was typed.
	extent extent
	erased int
	typed  string
}

// The names of commands that have no keys of their own.
const (
	wholeLines   = "lines"
	theSelection = "selection"
)

func (c command) times() int { return max(c.count, 1) }

// A keyReader hands out keys. Once they have run out, it hands out "".
type keyReader struct {
	keys   []string
	ranOut bool
}

func (r *keyReader) next() string {
	if len(r.keys) == 0 {
		r.ranOut = true
		return ""
	}
	key := r.keys[0]
	r.keys = r.keys[1:]
	return key
}

// accept takes the next key if it is this one.
func (r *keyReader) accept(key string) bool {
	found := len(r.keys) > 0 && r.keys[0] == key
	if found {
		r.next()
	}
	return found
}

// count reads a number, and multiplies the command's count by it. A zero at its start is a motion.
func (r *keyReader) count(c *command) {
	n := 0
	for len(r.keys) > 0 {
		digit := strings.Index("0123456789", r.keys[0])
		if digit < 0 || digit == 0 && n == 0 {
			break
		}
		r.next()
		n = min(n*10+digit, maxCount)
	}
	if n > 0 {
		c.count = min(c.times()*n, maxCount)
	}
}

// name reads a key, and the second one that some keys need. That includes the commands
// that the editor lacks, such as marks, so that their second key is not taken for a command.
func (r *keyReader) name(takesObject bool) string {
	key := r.next()
	switch key {
	case "<left>":
		return "h"
	case "<right>":
		return "l"
	case "<up>":
		return "k"
	case "<down>":
		return "j"
	case "<home>":
		return "0"
	case "<end>":
		return "$"
	case "<delete>":
		return "x"
	case "g", "z", "Z", "m", "q", "@", "'", "`", "[", "]":
		return key + r.next()
	case "i", "a":
		if takesObject {
			return key + r.next()
		}
	}
	return key
}

func isOperator(name string) bool {
	return slices.Contains([]string{"d", "c", "y", ">", "<", "g~", "gu", "gU"}, name)
}

// parse reads a command, and reports whether it is complete. The command may be one that does not exist.
func parse(keys []string, visual bool) (c command, complete bool) {
	r := keyReader{keys: keys}
	r.count(&c)
	if r.accept(`"`) {
		c.register = r.next()
		r.count(&c)
	}
	c.name = r.name(visual)
	switch {
	case visual:
		c = spellOutVisual(c)
	case isOperator(c.name):
		c.operator = c.name
		r.count(&c)
		c.name = r.name(true)
		if c.name == c.operator || "g"+c.name == c.operator {
			c.name = wholeLines
		}
	default:
		c = spellOut(c)
	}
	if slices.Contains([]string{"f", "F", "t", "T", "r"}, c.name) {
		c.character = r.next()
	}
	return c, !r.ranOut
}

// spellOut turns a key that stands for an operator and a motion into those.
func spellOut(c command) command {
	switch c.name {
	case "x":
		c.operator, c.name = "d", "l"
	case "X":
		c.operator, c.name = "d", "h"
	case "D":
		c.operator, c.name = "d", "$"
	case "s":
		c.operator, c.name = "c", "l"
	case "S":
		c.operator, c.name = "c", wholeLines
	case "C":
		c.operator, c.name = "c", "$"
	case "Y":
		c.operator, c.name = "y", wholeLines
	}
	return c
}

// spellOutVisual turns a key that acts on the selection into its operator.
func spellOutVisual(c command) command {
	switch c.name {
	case "x":
		c.operator, c.name = "d", theSelection
	case "s":
		c.operator, c.name = "c", theSelection
	case "~", "u", "U":
		c.operator, c.name = "g"+c.name, theSelection
	case "X", "D":
		c.operator, c.name = "d", wholeLines
	case "S", "C", "R":
		c.operator, c.name = "c", wholeLines
	case "Y":
		c.operator, c.name = "y", wholeLines
	default:
		if isOperator(c.name) {
			c.operator, c.name = c.name, theSelection
		}
	}
	return c
}
