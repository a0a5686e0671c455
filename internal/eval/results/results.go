// Package results has the stored form of an eval: what was to be run, and how each run went.
package results

import "time"

// Plan is what the latest command asked for. A report shows only the runs that belong to it.
type Plan struct {
	Tasks   []Task `json:"tasks"`
	Arms    []Arm  `json:"arms"`
	Repeats int    `json:"repeats"`
	Limits  Limits `json:"limits"`
}

// Task names a task in one state. The digest changes when the task does.
type Task struct {
	Name   string `json:"name"`
	Digest string `json:"digest"`
}

// Arm names an agent with its model and settings. The digest changes when any of them does, or a limit.
type Arm struct {
	Name     string `json:"name"`
	Digest   string `json:"digest"`
	Command  string `json:"command"`
	Model    string `json:"model"`
	Thinking string `json:"thinking,omitempty"`
}

// Limits bound each run.
type Limits struct {
	Seconds      float64 `json:"seconds"`
	Turns        int     `json:"turns"`
	CheckSeconds float64 `json:"checkSeconds"`
}

// Key says which run of a plan is meant. Repeats count from 1.
type Key struct {
	Task       string `json:"task"`
	TaskDigest string `json:"taskDigest"`
	Arm        string `json:"arm"`
	ArmDigest  string `json:"armDigest"`
	Repeat     int    `json:"repeat"`
}

// KeyOf returns the key of a run.
func KeyOf(task Task, arm Arm, repeat int) Key {
	return Key{Task: task.Name, TaskDigest: task.Digest, Arm: arm.Name, ArmDigest: arm.Digest, Repeat: repeat}
}

// These are the ways in which a run ends.
const (
	Finished  = "finished"
	Failed    = "agent failed"
	TimeLimit = "time limit"
	TurnLimit = "turn limit"
)

// Run is one try of one arm at one task.
type Run struct {
	Key      `json:",inline"`
	Solved   bool      `json:"solved"`
	Ended    string    `json:"ended"`
	ExitCode int       `json:"exitCode"`
	Started  time.Time `json:"started"`
	// Seconds is the agent's time, without the copying and the check.
	Seconds float64 `json:"seconds"`
	Turns   int     `json:"turns"`
	Tokens  Tokens  `json:"tokens"`
	Server  Server  `json:"server,omitzero"`
	Files   Files   `json:"files"`
}

// Tokens are summed over the turns of a run.
type Tokens struct {
	// Input counts whole prompts. Cached is the part of it that the server did not have to read again.
	Input  int `json:"input"`
	Cached int `json:"cached"`
	Output int `json:"output"`
	// Estimated says that the server did not tell the counts of some turn.
	Estimated bool `json:"estimated,omitzero"`
}

// Processed returns the tokens that cost the server work: those that it read anew, and those that it wrote.
func (t Tokens) Processed() int { return max(t.Input-t.Cached, 0) + t.Output }

// Server is what a model's server tells of itself. Any field may be empty.
type Server struct {
	Build    string `json:"build,omitzero"`
	File     string `json:"file,omitzero"`
	Window   int    `json:"window,omitzero"`
	Slots    int    `json:"slots,omitzero"`
	Sampling string `json:"sampling,omitzero"`
	Flags    string `json:"flags,omitzero"`
}

// Files are what a run has left. Their paths have slashes, and start at the folder of the results.
type Files struct {
	// Session is empty for an agent that does not write Pi's format.
	Session string `json:"session,omitzero"`
	Output  string `json:"output"`
	Diff    string `json:"diff"`
	Check   string `json:"check"`
}
