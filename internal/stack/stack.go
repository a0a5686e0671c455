// Package stack spares a goroutine the repeated growth of its stack.
package stack

import "runtime"

// Reserve is for the start of a goroutine that will call deep. Each time that a stack grows, the runtime looks up all
// of its frames, and so pages in megabytes of the binary's tables. This has it grow once, while there are few.
//
//go:noinline
func Reserve() {
	var room [16 << 10]byte
	runtime.KeepAlive(&room)
}
