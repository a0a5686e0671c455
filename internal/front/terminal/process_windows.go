package terminal

import (
	"errors"
	"os"
)

// watchScreen has no signal to use; a new size is seen at the next frame.
func watchScreen(chan<- os.Signal) {}

func stopProcess() error { return errors.New("programs cannot be suspended on Windows") }

func watchContinue(chan<- os.Signal) {}
