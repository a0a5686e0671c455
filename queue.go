package pith

import "github.com/pith/pith/llm"

// Steer queues a message for when the current reply and its tool calls are
// done. If the session is idle, it goes with the next prompt.
func (s *Session) Steer(content ...llm.Block) error { return s.enqueue(&s.steering, content) }

// FollowUp queues a message for when the agent would otherwise stop.
func (s *Session) FollowUp(content ...llm.Block) error { return s.enqueue(&s.followUps, content) }

// Queued returns the texts that wait in each queue.
func (s *Session) Queued() (steering, followUps []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return texts(s.steering), texts(s.followUps)
}

// ClearQueues empties both queues, and returns the texts that were in them.
func (s *Session) ClearQueues() (steering, followUps []string) {
	defer s.events.flush()
	s.mu.Lock()
	defer s.mu.Unlock()
	steering = texts(s.steering)
	followUps = texts(s.followUps)
	s.steering = nil
	s.followUps = nil
	s.queueChanged()
	return steering, followUps
}

func (s *Session) enqueue(queue *[]*llm.Message, content llm.Content) error {
	message, err := userMessage(content)
	if err != nil {
		return err
	}
	defer s.events.flush()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return ErrClosed
	}
	*queue = append(*queue, message)
	s.queueChanged()
	return nil
}

func (s *Session) takeSteering() []*llm.Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.dequeue(&s.steering, s.behavior.SteerAll)
}

func (s *Session) takeFollowUps() []*llm.Message {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.dequeue(&s.followUps, s.behavior.FollowUpAll)
}

// takeAnyInput returns the most urgent input that waits, if any. The caller holds s.mu.
func (s *Session) takeAnyInput() []*llm.Message {
	switch {
	case len(s.steering) > 0:
		return s.dequeue(&s.steering, s.behavior.SteerAll)
	case len(s.followUps) > 0:
		return s.dequeue(&s.followUps, s.behavior.FollowUpAll)
	case s.hasWakingNote():
		return s.dequeueNotes()
	}
	return nil
}

// dequeue takes the first message of a queue, or all of them. The caller holds s.mu.
func (s *Session) dequeue(queue *[]*llm.Message, all bool) []*llm.Message {
	count := len(*queue)
	if count == 0 {
		return nil
	}
	if !all {
		count = 1
	}
	taken := (*queue)[:count:count]
	*queue = (*queue)[count:]
	s.queueChanged()
	return taken
}

// steered returns a channel that is closed once a steering message waits. Only a run calls it.
func (s *Session) steered() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.steering) > 0 {
		waiting := make(chan struct{})
		close(waiting)
		return waiting
	}
	if s.run.steered == nil {
		s.run.steered = make(chan struct{})
	}
	return s.run.steered
}

// queueChanged tells the listeners, and the calls that a steering message waits for. The caller holds s.mu.
func (s *Session) queueChanged() {
	if s.run != nil && s.run.steered != nil && len(s.steering) > 0 {
		close(s.run.steered)
		s.run.steered = nil
	}
	s.events.push(llm.Event{Type: llm.QueueUpdate, Steering: texts(s.steering), FollowUps: texts(s.followUps)})
}

func texts(messages []*llm.Message) []string {
	texts := make([]string, len(messages))
	for i, m := range messages {
		texts[i] = m.Content.Text()
	}
	return texts
}
