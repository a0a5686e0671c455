package feature

import (
	"reflect"
	"sync"
)

// Values holds the state of features, with one value for each type. The zero value is empty.
type Values struct {
	byType sync.Map
}

// Value returns the value of type T, which build makes if there is none yet. A feature wraps this in a function
// named Of, through which other features reach its state, whichever of them comes first in the list.
//
// A value must be made while its agent is being built. After that, Value may be called concurrently.
func Value[T any](values *Values, build func() T) T {
	key := reflect.TypeFor[T]()
	value, ok := values.byType.Load(key)
	if !ok {
		value, _ = values.byType.LoadOrStore(key, build())
	}
	return value.(T)
}

// SetValue stores the value of type T.
func SetValue[T any](values *Values, value T) { values.byType.Store(reflect.TypeFor[T](), value) }
