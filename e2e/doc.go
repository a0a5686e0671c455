// Package e2e holds the tests that drive the built binary, as a user would, with a scratch home folder.
package e2e
