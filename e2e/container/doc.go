// Package container holds the tests of the container sandboxes and environments.
// They have a package of their own because root runs them as another user.
package container
