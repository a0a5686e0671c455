package config

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/config/disk"
	"github.com/pith/pith/internal/mcp/client"
	"github.com/pith/pith/internal/mcp/hub"
)

// mcpTokensFile is not Pi's mcp-auth.json, since --agent-dir can name Pi's folder.
const mcpTokensFile = "mcp-tokens.json"

// MCPPath returns the user's mcp.json, or else that of the project in dir.
func (u *User) MCPPath(dir string, ofProject bool) string {
	if ofProject {
		return filepath.Join(dir, projectDirName, mcpFile)
	}
	return filepath.Join(u.Dir, mcpFile)
}

// SaveMCPServer stores an entry, in place of any with its name. It stores nothing that would not load.
func (u *User) SaveMCPServer(path, name string, entry any) error {
	defer u.removeLockFile(path)
	return jsonfile.Set(path, []string{mcpServersKey, name}, entry, func(f *jsonfile.File) error {
		var others []string
		for other := range f.Root().Get(mcpServersKey).Fields() {
			if other != name {
				others = append(others, other)
			}
		}
		if err := hub.CheckName(name, others); err != nil {
			return err
		}
		r := mcpReader{loader: &loader{user: u}}
		v := f.Root().Get(mcpServersKey).Get(name)
		server := r.define(name, v)
		r.tune(&server, v)
		return f.Err()
	})
}

// RemoveMCPServer reports whether the file had the entry.
func (u *User) RemoveMCPServer(path, name string) (bool, error) {
	defer u.removeLockFile(path)
	f, err := jsonfile.Read(path)
	if err != nil || f.Root().Get(mcpServersKey).Get(name).IsNull() {
		return false, err
	}
	return true, jsonfile.Delete(path, mcpServersKey, name)
}

// TuneMCPServer stores "enabled" or "exposure" where it takes effect: in the
// project in dir if that has an entry or if inProject, and otherwise for the user.
func (u *User) TuneMCPServer(s MCPServer, dir string, inProject bool, key string, value any) error {
	path := u.MCPPath(dir, inProject || s.Tuned == u.MCPPath(dir, true))
	defer u.removeLockFile(path)
	err := jsonfile.Set(path, []string{mcpServersKey, s.Name, key}, value, (*jsonfile.File).Err)
	if err != nil || key != "enabled" {
		return err
	}
	return dropOtherSwitches(path, s.Name)
}

// removeLockFile removes what writing a file has left beside it, unless the file is in pith's own folder.
func (u *User) removeLockFile(path string) {
	if !disk.Within(u.Dir, path) {
		jsonfile.Tidy(path)
	}
}

// MCPTokens returns where a server's sign-in is kept. It belongs to the name and the URL together.
func (u *User) MCPTokens(s MCPServer) client.Store {
	return mcpTokens{filepath.Join(u.Dir, mcpTokensFile), s.Name + " " + s.URL}
}

// ForgetMCPTokens removes the sign-ins of a name, for any URL, and reports whether there were any.
func (u *User) ForgetMCPTokens(ctx context.Context, name string) (had bool, err error) {
	f, err := jsonfile.Read(filepath.Join(u.Dir, mcpTokensFile))
	if err != nil {
		return false, err
	}
	for key := range f.Root().Fields() {
		if strings.HasPrefix(key, name+" ") {
			err = errors.Join(err, mcpTokens{f.Path, key}.Update(ctx, func(stored *client.Credentials) error {
				had = had || stored.Access != ""
				*stored = client.Credentials{}
				return nil
			}))
		}
	}
	return had, err
}

type mcpTokens struct{ path, key string }

func (t mcpTokens) Load() (stored client.Credentials, err error) {
	f, err := jsonfile.Read(t.path)
	if err == nil && jsonio.Unmarshal(f.Root().Get(t.key).Raw(), &stored) != nil {
		err = fmt.Errorf("%s has a damaged entry; remove it, and sign in again", t.path)
	}
	return stored, err
}

func (t mcpTokens) Update(ctx context.Context, change func(*client.Credentials) error) error {
	unlock, err := jsonfile.Lock(ctx, filepath.Join(filepath.Dir(t.path), ".mcp-tokens.lock"), authLockTimeout)
	if err != nil {
		return err
	}
	defer unlock()
	before, err := t.Load()
	if err != nil {
		return err
	}
	after := before
	if err := change(&after); err != nil || reflect.DeepEqual(before, after) {
		return err
	}
	if reflect.ValueOf(after).IsZero() {
		return jsonfile.Delete(t.path, t.key)
	}
	return jsonfile.Set(t.path, []string{t.key}, after, (*jsonfile.File).Err)
}
