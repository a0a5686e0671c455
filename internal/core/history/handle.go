package history

// Handle holds a log for a public type, which embeds it. Its field and its method are
// unexported, so only the packages that can call [Wrap] and [Unwrap] reach the log.
type Handle struct {
	log *Log
}

func (h *Handle) handle() *Handle { return h }

// holder is a pointer to a type T that embeds [Handle].
type holder[T any] interface {
	*T
	handle() *Handle
}

// Wrap returns a T that holds the log, as in history.Wrap[pith.History](log).
func Wrap[T any, P holder[T]](log *Log) *T {
	wrapper := new(T)
	P(wrapper).handle().log = log
	return wrapper
}

// Unwrap returns the log that a wrapper holds, or nil if the wrapper is nil.
func Unwrap[T any, P holder[T]](wrapper P) *Log {
	if wrapper == nil {
		return nil
	}
	return wrapper.handle().log
}
