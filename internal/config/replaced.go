package config

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/base/jsonio"
)

// BackUpMCPServer copies the entry of a name that is about to be replaced, since it can hold
// keys that are stored nowhere else. It returns the copy's path, or "" if nothing would be lost.
func (u *User) BackUpMCPServer(path, name string, replacement any) (string, error) {
	f, err := jsonfile.Read(path)
	if err != nil {
		return "", err
	}
	old := f.Root().Get(mcpServersKey).Get(name)
	if old.IsNull() || bytes.Equal(old.Raw(), jsonio.MustMarshal(replacement)) {
		return "", nil
	}
	dir := filepath.Join(u.Dir, "replaced")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(dir, "mcp-*.json")
	if err != nil {
		return "", err
	}
	_, err = fmt.Fprintf(file, "{%q: {%s: %s}}\n", mcpServersKey, jsonio.MustMarshal(name), old.Raw())
	return file.Name(), errors.Join(err, file.Close())
}
