//go:build !linux

package server

// portOwner cannot find the owner on this system, so the user must confirm every server.
func portOwner(int) int { return UnknownOwner }
