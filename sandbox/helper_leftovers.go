//go:build linux || darwin

package sandbox

import (
	"errors"
	"io"
	"os"
	"time"
)

// What a command has left running crosses to the caller as a socket. The caller ends its half to have the
// processes stopped, and the helper closes the socket once they have ended.

// offerLeftovers returns the caller's end of the socket. It runs in the helper.
func offerLeftovers(left Leftovers) (*os.File, error) {
	conn, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	go func() {
		if _, err := conn.Read(make([]byte, 1)); errors.Is(err, io.EOF) {
			left.Stop()
		}
	}()
	go func() {
		<-left.Done
		_ = conn.Close()
	}()
	return theirs, nil
}

// receiveLeftovers takes the socket from [offerLeftovers].
func receiveLeftovers(socket *os.File, report func(Leftovers)) error {
	conn, err := asSocket(socket)
	if err != nil {
		return err
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		_, _ = io.Copy(io.Discard, conn)
		_ = conn.Close()
	}()
	report(Leftovers{
		Done: done,
		Stop: func() {
			_ = conn.CloseWrite() // This fails only if they have ended.
			select {
			case <-done:
			case <-time.After(helperTimeout):
			}
		},
	})
	return nil
}
