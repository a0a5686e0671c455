package history

import "fmt"

const maxWarnings = 10

// warn reports damage through [Log.TakeWarnings].
func (l *Log) warn(format string, args ...any) {
	switch {
	case len(l.warnings) < maxWarnings:
		l.warnings = append(l.warnings, l.path+": "+fmt.Sprintf(format, args...))
	case len(l.warnings) == maxWarnings:
		l.warnings = append(l.warnings, l.path+": more lines are damaged")
	}
}

// TakeWarnings returns the damage found since the last call.
func (l *Log) TakeWarnings() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	warnings := l.warnings
	l.warnings = nil
	return warnings
}

func (l *Log) markDamaged(n *node) {
	n.damaged = true
	l.warn("line %d is damaged and was skipped", n.lineNumber)
}
