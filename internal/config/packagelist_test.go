package config_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/pith/pith/internal/testkit"
)

func TestPackagesAddedAtOnceAreAllKept(t *testing.T) {
	list := newWorld(t, nil).user().PackageList("")
	absent, err := list.Parse("npm:absent", "")
	check(t, err)
	_, err = list.Remove(absent)
	check(t, err)
	_, err = os.Stat(list.Path)
	testkit.Equal(t, os.IsNotExist(err), true)

	var writers sync.WaitGroup
	errs := make([]error, 8)
	for i := range errs {
		p, err := list.Parse(fmt.Sprint("npm:p", i), "")
		check(t, err)
		writers.Go(func() { errs[i] = list.Set(p) })
	}
	writers.Wait()
	check(t, errors.Join(errs...))
	testkit.Equal(t, strings.Count(testkit.ReadFile(t, list.Path), "npm:p"), len(errs))
}
