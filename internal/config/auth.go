package config

import (
	"cmp"
	"context"
	"math"
	"path/filepath"

	"github.com/pith/pith/internal/base/jsonfile"
)

const authFile = "auth.json"

// credentials are the entries of one auth.json, by provider.
type credentials map[string]Credential

// Credential is what auth.json holds for a provider.
type Credential struct {
	// Key is zero unless the entry is an API key.
	Key Secret
	// SignedIn says that the entry is a token of pith's own, for [User.Token].
	SignedIn bool
	// Ours says that the entry is in [User.Dir], so that [User.Forget] removes it.
	Ours bool
	// Env is the process's environment beneath the entry's own variables.
	Env Env
	// File has the entry and Variables are its own, if it is of the kind that has a key. Its key may be left out.
	File      string
	Variables map[string]string
}

// Credential returns the entry for a provider, which may be an empty one. If a
// file cannot be read, its Key fails with the reason.
func (u *User) Credential(providerID string) Credential {
	layers, err := u.credentials()
	if err != nil {
		return Credential{
			Key: SecretFunc(authFile, func(context.Context) (string, error) { return "", err }),
			Env: u.env,
		}
	}
	return u.findCredential(layers, providerID)
}

// StoredKey returns the Key of [User.Credential].
func (u *User) StoredKey(providerID string) Secret { return u.Credential(providerID).Key }

func (u *User) findCredential(layers []credentials, providerID string) Credential {
	for _, stored := range layers {
		if c, ok := stored[providerID]; ok {
			return c
		}
	}
	return Credential{Env: u.env}
}

func (u *User) credentials() (_ []credentials, err error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.stored == nil {
		u.stored, err = u.readCredentials()
	}
	return u.stored, err
}

// RereadCredentials takes in what another process has stored. If that cannot be read, the credentials from before stay.
func (u *User) RereadCredentials() error {
	u.mu.Lock()
	defer u.mu.Unlock()
	stored, err := u.readCredentials()
	if err == nil {
		u.stored = stored
	}
	return err
}

// readCredentials passes over Pi's OAuth entries: refreshing one would sign Pi out.
func (u *User) readCredentials() ([]credentials, error) {
	var layers []credentials
	for _, dir := range u.dirs() {
		f, err := jsonfile.Read(filepath.Join(dir, authFile))
		if err != nil {
			return nil, err
		}
		stored := credentials{}
		ours := dir == u.Dir
		for id, entry := range f.Root().Fields() {
			switch {
			case id == "$schema":
			case !entry.IsObject() || entry.Get("type").IsNull():
				entry.Failf(`must look like {"type": "api_key", "key": "..."}`)
			case entry.Get("type").Text() == typeKey:
				variables := readVariables(entry)
				env := u.envBeneath(variables)
				stored[id] = Credential{
					Key:       readSecret(entry.Get("key"), env).cached(math.MaxInt64),
					Ours:      ours,
					Env:       env,
					File:      f.Path,
					Variables: variables,
				}
			case ours && isOurToken(entry):
				stored[id] = Credential{SignedIn: true, Ours: true, Env: u.env}
			}
		}
		if err := f.Err(); err != nil {
			return nil, err
		}
		layers = append(layers, stored)
	}
	return layers, nil
}

func readVariables(entry jsonfile.Value) map[string]string {
	variables := map[string]string{}
	for name, v := range entry.Get("env").Fields() {
		variables[name] = v.Text()
	}
	return variables
}

func (u *User) envBeneath(variables map[string]string) Env {
	return func(name string) string { return cmp.Or(variables[name], u.env(name)) }
}

func readSecret(v jsonfile.Value, env Env) Secret {
	secret := parseSecret(v.Text(), v.Path()+": "+v.Key, env)
	if !secret.IsZero() {
		secret.Origin = v.Path()
	}
	return secret
}
