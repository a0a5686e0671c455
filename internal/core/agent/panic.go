package agent

import (
	"fmt"
	"runtime/debug"
)

// PanicError is a panic that was contained. Its text has no stack, since a model may get it.
type PanicError struct {
	// Value is what was passed to panic.
	Value any
	// Stack is the trace of the goroutine that panicked.
	Stack string
}

func (e *PanicError) Error() string { return fmt.Sprintf("internal error: %v", e.Value) }

// Contain turns a panic into a [*PanicError], so that a faulty tool costs one
// call and a faulty guard refuses.
func Contain(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &PanicError{Value: value, Stack: string(debug.Stack())}
		}
	}()
	return f()
}
