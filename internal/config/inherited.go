package config

import "github.com/pith/pith/internal/config/grant"

// Verdict is a project's trust in a form that can be passed to another process.
type Verdict struct {
	Dir     string        `json:"dir"`
	Trusted bool          `json:"trusted"`
	Grants  []grant.Grant `json:"grants"`
}

// Verdict returns what the user has approved of the project.
func (p *Project) Verdict() Verdict { return Verdict{Dir: p.Dir, Trusted: p.Trusted, Grants: p.grants} }

// Settled returns the value of [ProjectOptions.Settled] for a canonical directory. With it, that
// directory is trusted only if it is the verdict's, and if it would run nothing that was not approved.
func (v Verdict) Settled(dir string) *Project {
	return &Project{Trusted: v.Trusted && dir == v.Dir, grants: v.Grants}
}
