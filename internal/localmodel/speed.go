package localmodel

import "context"

// speedArgs returns the arguments for drafting, and the tuned ones.
func (r *Runner) speedArgs(context.Context, Model, Program, Flags) []string { return nil }

// speedFailed is told that m did not load with the arguments of [Runner.speedArgs], and then loaded without them.
func (r *Runner) speedFailed(m Model, failed command, failure string) {}
