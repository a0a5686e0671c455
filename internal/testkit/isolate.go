package testkit

import "testing"

// errNotIsolated says why the tests share the machine's network.
var errNotIsolated error

// RunIsolated is for TestMain. Where it can, it runs the tests in a network
// namespace that has only loopback.
func RunIsolated(m *testing.M) int {
	exitCode, err := isolate(m)
	errNotIsolated = err
	if err != nil {
		return m.Run()
	}
	return exitCode
}

// NeedIsolation is for tests that search the usual ports or run another agent:
// they must not meet the servers of whoever runs the tests.
func NeedIsolation(t testing.TB) {
	t.Helper()
	Need(t, "a network namespace", errNotIsolated)
}
