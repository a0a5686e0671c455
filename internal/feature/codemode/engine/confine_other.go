//go:build !linux || !(amd64 || arm64)

package engine

// confine does nothing on this system.
func confine() {}
