package feature

import "context"

// CursorMarker stands in a line of a [Frame] where the text cursor belongs. It is Pi's.
const CursorMarker = "\x1b_pi:c\a"

// Canvas is the terminal, as the components of extensions use it. Its methods may be called
// concurrently. They do nothing once the context that it was opened with has ended.
type Canvas interface {
	// Draw returns once the screen has the frame. The screen never waits for one.
	Draw(Frame)
	// SwapEditor says that a component now stands in the editor's place, or no longer does. It returns the draft.
	SwapEditor(replaced bool) Draft
	// Act does what the user has asked of the component that replaces the editor.
	Act(EditorAction)
	// Suggest returns pith's own completions for the text before the cursor. Forced says that Tab has asked for them.
	Suggest(ctx context.Context, before string, forced bool) Suggestions
	// Run gives the terminal to a program, until that ends.
	Run(context.Context, Program) (ProgramResult, error)
}

// Components are what draws on a [Canvas]. Only Update and Mask return at once.
type Components interface {
	// Update tells them of a change, and asks for a new frame.
	Update(CanvasUpdate)
	// Press hands them a key or a paste.
	Press(Keystroke) (KeyOutcome, error)
	// Dismiss takes the keyboard from whatever has it. If they do not answer soon, their process is ended.
	Dismiss()
	// Suggest returns their completions, or nil if pith's own apply. A later call ends an earlier one.
	Suggest(before string, forced bool) (*Suggestions, error)
	// Accept returns the text before the cursor as one of the latest suggestions changes it.
	Accept(index int) (string, error)
	// Mask hides the secrets in a text.
	Mask(string) string
}

// CanvasUpdate is the state of the screen. The fields after Branch are set only when they have changed.
type CanvasUpdate struct {
	Width  int    `json:"width"`
	Height int    `json:"height"`
	Branch string `json:"branch"`
	// Keys are the keys of each action.
	Keys map[string][]string `json:"keys,omitzero"`
	// Draft and History are for a component that replaces the editor. The oldest prompt comes first.
	Draft   *Draft   `json:"draft,omitzero"`
	History []string `json:"history,omitzero"`
}

// Draft is the text of the editor. Its revision rises whenever pith changes
// the text, so that a frame from before cannot undo the change.
type Draft struct {
	Text     string `json:"text"`
	Revision int    `json:"revision"`
}

// Frame is all that the components show. Its text is not safe for a terminal yet.
type Frame struct {
	// Number rises with each frame and each action, which may overtake each other.
	Number int `json:"number"`
	// Above and Below are the lines of the widgets.
	Above []string `json:"above"`
	Below []string `json:"below"`
	// These are nil unless they are set. A dialog stands in the editor's place for a while.
	Header []string `json:"header"`
	Footer []string `json:"footer"`
	Editor []string `json:"editor"`
	Dialog []string `json:"dialog"`
	// HeaderID tells a new header from a new frame of the old one.
	HeaderID int `json:"headerId"`
	// Strips are the rows of the overlays, the lowest overlay first.
	Strips []Strip `json:"strips"`
	// Draft is the text of the component that replaces the editor.
	Draft *Draft `json:"draft"`
	// WantsKeys says that the components see each key first, and Focused that one other than the editor takes them.
	WantsKeys bool `json:"wantsKeys"`
	Focused   bool `json:"focused"`
	// Triggers are the characters that start a word which the components may complete.
	Triggers string  `json:"triggers"`
	Working  Working `json:"working"`
	// ThoughtLabel stands for hidden thinking, and Expanded shows tool output in full.
	ThoughtLabel string `json:"thoughtLabel"`
	Expanded     bool   `json:"expanded"`
}

// Strip is one row of an overlay, at its place on the screen.
type Strip struct {
	Row    int    `json:"row"`
	Column int    `json:"column"`
	Width  int    `json:"width"`
	Line   string `json:"line"`
}

// Working changes the status line of a run. The zero value leaves it as it is.
type Working struct {
	Message string `json:"message"`
	Hidden  bool   `json:"hidden"`
	// Frames replace the spinner unless they are nil. Interval is the time of each, in milliseconds.
	Frames   []string `json:"frames"`
	Interval float64  `json:"interval"`
}

// Keystroke is a key or a paste, as a terminal would send it.
type Keystroke struct {
	Data string `json:"data"`
	// Reserved says that pith has a use for the key which Pi's editor does not know.
	Reserved bool `json:"reserved"`
}

// KeyOutcome is what has come of a [Keystroke].
type KeyOutcome struct {
	// Passed is the input that is left for pith's own editor, if any.
	Passed string `json:"passed"`
	// Asks says that the key has opened a question, which the user therefore expects.
	Asks  bool  `json:"asks"`
	Frame Frame `json:"frame"`
}

// EditorAction is an action of the key bindings, with the draft that it applies to.
type EditorAction struct {
	// Number is as in a [Frame].
	Number int    `json:"number"`
	Action string `json:"action"`
	Draft  Draft  `json:"draft"`
}

// Suggestions are completions of the text before the cursor, which ends in Prefix.
type Suggestions struct {
	Items  []Suggestion `json:"items"`
	Prefix string       `json:"prefix"`
}

// Suggestion is one completion. Insert replaces the prefix, and is set only in pith's own.
type Suggestion struct {
	Label       string `json:"label"`
	Description string `json:"description,omitzero"`
	Insert      string `json:"insert"`
}

// Program is a program that needs the terminal.
type Program struct {
	Argv []string `json:"argv"`
	Dir  string   `json:"dir"`
	Env  []string `json:"env"`
	// Piped says which of the three standard streams are not the terminal. Input is for the first.
	Piped [3]bool `json:"piped"`
	Input []byte  `json:"input"`
}

// ProgramResult is how a [Program] has ended. Its code is -1 after a signal.
type ProgramResult struct {
	Code   int    `json:"code"`
	Stdout []byte `json:"stdout"`
	Stderr []byte `json:"stderr"`
}
