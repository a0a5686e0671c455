// Generate renews the catalogue in ../models from two packages: the models that Pi
// lists, and LiteLLM's table of the makers' own limits and prices. It reads only
// their data files, which it fetches with npm and pip.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"slices"

	"github.com/pith/pith/internal/base/jsonio"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: generate @earendil-works/pi-ai@VERSION litellm==VERSION")
	}
	if err := generate(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func generate(piPackage, litellmPackage string) error {
	downloads, err := os.MkdirTemp("", "pith-catalogue-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(downloads) }() // What stays there does no harm.
	pi, err := fetchPi(piPackage, downloads)
	if err != nil {
		return err
	}
	table, err := fetchTable(litellmPackage, downloads)
	if err != nil {
		return err
	}
	for _, s := range sources {
		if err := renew("models", s, pi, table); err != nil {
			return fmt.Errorf("%s: %w", s.provider, err)
		}
	}
	return nil
}

// renew writes a provider's two files. A model that is no longer listed moves to the
// retired ones, so that the sessions and settings that name it still know what it is.
func renew(dir string, s source, pi piModels, table table) error {
	listedFile := filepath.Join(dir, s.provider+".json")
	retiredFile := filepath.Join(dir, "retired", s.provider+".json")
	listed, err := s.models(pi, table)
	if err != nil {
		return err
	}
	var retired []model
	for _, file := range []string{retiredFile, listedFile} {
		before, err := read(file)
		if err != nil {
			return err
		}
		for _, m := range before {
			if indexOf(listed, m.ID) < 0 && indexOf(retired, m.ID) < 0 {
				retired = append(retired, s.corrected(m, table))
			}
		}
	}
	if err := write(retiredFile, retired); err != nil {
		return err
	}
	return write(listedFile, listed)
}

func indexOf(models []model, id string) int {
	return slices.IndexFunc(models, func(m model) bool { return m.ID == id })
}

func read(file string) ([]model, error) {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var models []model
	err = jsonio.Unmarshal(data, &models)
	return models, err
}

// write puts each model on a line of its own. Without models there is no file.
func write(file string, models []model) error {
	if len(models) == 0 {
		return os.RemoveAll(file)
	}
	var lines [][]byte
	for _, m := range models {
		lines = append(lines, jsonio.MustMarshal(m))
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return os.WriteFile(file, fmt.Appendf(nil, "[\n%s\n]\n", bytes.Join(lines, []byte(",\n"))), 0o644)
}
