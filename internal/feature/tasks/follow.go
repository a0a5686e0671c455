package tasks

// Follow returns a channel that closes when a task has ended, and a function that reports whether the task is a
// command that has ended by itself and without a failure. That is known before the model is woken.
func (t *Tasks) Follow(id string) (done <-chan struct{}, succeeded func() bool, err error) {
	found, err := t.find(id, nil)
	if err != nil {
		return nil, nil, err
	}
	return found.done, func() bool {
		t.mu.Lock()
		defer t.mu.Unlock()
		return found.command != nil && found.ending && !found.stopped && !found.result.IsError
	}, nil
}
