// Package testkit is what pith's tests share: a scripted model, the real
// counterparts, and a few assertions.
package testkit

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// Need ends the test if err, the result of looking for what, is not nil.
// It skips, so that a developer need not install everything, unless the
// variable CI is set: there a skip would hide lost coverage, so it fails.
//
// CI first runs the suite with no llama-server on PATH, and names a file in
// PITH_TEST_PUT_OFF. A test that looks for that program is then listed there
// and skipped, and CI runs the listed tests once with each build of llama.cpp.
func Need(t testing.TB, what string, err error) {
	t.Helper()
	list := os.Getenv("PITH_TEST_PUT_OFF")
	switch {
	case err == nil:
	case list != "" && lacksLlama(err):
		putOff(t, list)
	case os.Getenv("CI") != "":
		t.Fatalf("this test needs %s, which CI must provide: %v", what, err)
	default:
		t.Skipf("this test needs %s: %v", what, err)
	}
}

func lacksLlama(err error) bool {
	var missing *exec.Error
	return errors.As(err, &missing) && missing.Name == "llama-server"
}

// packageDir is where go test started the tests, which may change directory later.
var packageDir, errPackageDir = os.Getwd()

// putOff adds a line to list with the top-level test's name, a tab and the package's folder, and skips the test.
func putOff(t testing.TB, list string) {
	t.Helper()
	NoError(t, errPackageDir)
	file, err := os.OpenFile(list, os.O_WRONLY|os.O_APPEND, 0)
	NoError(t, err)
	name, _, _ := strings.Cut(t.Name(), "/")
	_, err = fmt.Fprintf(file, "%s\t%s\n", name, packageDir)
	NoError(t, errors.Join(err, file.Close()))
	t.Skipf("this test runs later, with each build of llama.cpp")
}
