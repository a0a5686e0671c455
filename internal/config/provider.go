package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/models/cloud"
	"github.com/pith/pith/llm"
)

// Provider is a server from models.json, or its changes to a built-in provider.
type Provider struct {
	ID   string
	Name string
	// Cloud is the built-in provider of this ID, if there is one. It supplies what
	// is empty here, such as API and BaseURL.
	Cloud *cloud.Provider
	// API is the wire format, which need not be one that pith speaks.
	API string
	// BaseURL has no slash at its end.
	BaseURL string
	APIKey  Secret
	// Bearer sends the key as a bearer token, whatever the API.
	Bearer bool
	// Headers has its names in canonical form.
	Headers map[string]Secret
	// Models is empty if the server is to be asked.
	Models []Model

	compat rawObject
	// overrides, by model, are closures so that fmt cannot reach the file's
	// text, with the keys in it.
	overrides map[string]func(*Model)
}

// Providers reads models.json and auth.json. Providers come in the order of
// their files, ours first; one of ours hides Pi's of the same ID. Registered, if any,
// is an object of those from extensions, whose fields replace those of the files.
func (u *User) Providers(registered []byte) (providers []Provider, notices []string, err error) {
	stored, err := u.credentials()
	if err != nil {
		return nil, nil, err
	}
	var added jsonio.Object
	_ = jsonio.Unmarshal(registered, &added) // there may be none
	for depth, dir := range u.dirs() {
		f, err := jsonfile.Read(filepath.Join(dir, "models.json"))
		if err != nil {
			return nil, nil, err
		}
		var ignored ignoredKeys
		for name, v := range f.Root().Fields() {
			if name != "providers" && name != "$schema" {
				ignored.addUnknown(v, name, []string{"providers"})
			}
		}
		var skipped []string
		listed := f.Root().Get("providers")
		for id := range listed.Fields() {
			if slices.ContainsFunc(providers, func(p Provider) bool { return p.ID == id }) {
				continue
			}
			credential := u.findCredential(stored, id)
			p, unplaced := readProvider(id, listed.Get(id), credential.Env, &ignored)
			if changes := added.Get(id); changes != nil {
				p = registeredProvider(id, listed.Get(id).Raw(), changes, credential.Env, &notices)
				added.Delete(id)
			}
			skipped = append(skipped, unplaced...)
			// auth.json beats models.json, but not that of a higher layer.
			if p.APIKey.IsZero() || !u.findCredential(stored[:depth+1], id).Key.IsZero() {
				p.APIKey = credential.Key
			}
			if p.BaseURL != "" || p.Cloud != nil {
				providers = append(providers, p)
			}
		}
		if err := f.Err(); err != nil {
			return nil, nil, err
		}
		notices = append(notices, ignored.notices(f.Path)...)
		if len(skipped) > 0 {
			notices = append(notices, noticef(`%s: skipping %s: a provider that is not built in needs a "baseUrl"`,
				f.Path, strings.Join(skipped, ", ")))
		}
	}
	for _, entry := range added {
		credential := u.findCredential(stored, entry.Key)
		if p := registeredProvider(entry.Key, nil, entry.Value, credential.Env, &notices); p.BaseURL != "" || p.Cloud != nil {
			if !credential.Key.IsZero() {
				p.APIKey = credential.Key
			}
			providers = append(providers, p)
		}
	}
	return providers, notices, nil
}

// registeredProvider lays what an extension says over a file's entry, which may be nil. A fault costs only that provider.
func registeredProvider(id string, entry, changes []byte, env Env, notices *[]string) (p Provider) {
	var fields, changed jsonio.Object
	// what is no object has no fields
	_ = jsonio.Unmarshal(entry, &fields)
	_ = jsonio.Unmarshal(changes, &changed)
	for _, field := range changed {
		fields.Set(field.Key, field.Value)
	}
	f, err := jsonfile.Parse("an extension's provider "+id, string(jsonio.MustMarshal(fields)))
	if err == nil {
		p, _ = readProvider(id, f.Root(), env, new(ignoredKeys))
		err = f.Err()
	}
	if err != nil || p.BaseURL == "" && p.Cloud == nil {
		*notices = append(*notices, noticef("skipping a provider: %v", cmp.Or(err, fmt.Errorf(`%s needs a "baseUrl"`, id))))
		return Provider{}
	}
	return p
}

// Complete fills in what the provider says about a model that was discovered
// on the server or named on the command line.
func (p Provider) Complete(m llm.Model) Model {
	m.Provider = p.ID
	m.Name = cmp.Or(m.Name, m.ID)
	m.API = cmp.Or(m.API, p.API)
	if m.API == "" && p.Cloud != nil {
		m.API = p.Cloud.API(m.ID)
	}
	m.API = cmp.Or(m.API, llm.APIChatCompletions)
	m.BaseURL = cmp.Or(m.BaseURL, p.BaseURL)
	m.Compat = mergeCompat(p.compat, m.Compat)
	model := Model{Model: m, Headers: MergeMaps(p.Headers, nil)}
	if override, ok := p.overrides[m.ID]; ok {
		override(&model)
	}
	if len(model.Input) == 0 {
		model.Input = []string{"text"}
	}
	return model
}

// Adopt is [Provider.Complete] for a model of the catalogue, whose compat
// settings yield to the user's.
func (p Provider) Adopt(m llm.Model) Model {
	m.Compat = mergeCompat(m.Compat, p.compat)
	return p.Complete(m)
}

var providerKeys = []string{
	"name", "baseUrl", "api", "apiKey", "authHeader", "headers", "compat", "models", "modelOverrides",
}

// readProvider also returns the names of what has no base URL: the provider
// itself, or some of its models.
func readProvider(id string, object jsonfile.Value, env Env, ignored *ignoredKeys) (p Provider, unplaced []string) {
	for name, v := range object.Fields() {
		if name == "oauth" {
			ignored.lacking = append(ignored.lacking, v.Key)
		} else if !slices.Contains(providerKeys, name) {
			ignored.addUnknown(v, name, providerKeys)
		}
	}
	p = Provider{
		ID:        id,
		Name:      cmp.Or(object.Get("name").Text(), id),
		Cloud:     cloud.Find(id),
		API:       object.Get("api").Text(),
		Bearer:    object.Get("authHeader").Bool(),
		BaseURL:   ReadBaseURL(object.Get("baseUrl")),
		APIKey:    readSecret(object.Get("apiKey"), env),
		Headers:   readHeaders(object.Get("headers"), env),
		compat:    readRawObject(object.Get("compat")),
		overrides: map[string]func(*Model){},
	}
	if p.Cloud == nil {
		p.API = cmp.Or(p.API, llm.APIChatCompletions)
	}
	for modelID, override := range object.Get("modelOverrides").Fields() {
		new(Model).read(override, env, ignored) // reports its faults now
		p.overrides[modelID] = func(m *Model) { m.read(override, env, new(ignoredKeys)) }
	}
	for _, entry := range object.Get("models").Elements() {
		m := p.readModel(entry, env, ignored)
		if m.BaseURL == "" && p.Cloud == nil {
			unplaced = append(unplaced, m.String())
		} else if i := slices.IndexFunc(p.Models, func(other Model) bool { return other.ID == m.ID }); i >= 0 {
			p.Models[i] = m
		} else {
			p.Models = append(p.Models, m)
		}
	}
	if p.BaseURL == "" && p.Cloud == nil {
		if len(p.Models) == 0 {
			return p, []string{id}
		}
		p.BaseURL = p.Models[0].BaseURL
	}
	return p, unplaced
}

func (p Provider) readModel(entry jsonfile.Value, env Env, ignored *ignoredKeys) Model {
	if !entry.IsObject() || entry.Get("id").Text() == "" {
		entry.Failf(`must be an object with the server's name for the model, as in {"id": "qwen3"}`)
	}
	var own Model
	own.read(entry, env, ignored)
	m := p.Complete(own.Model)
	m.Headers = MergeMaps(m.Headers, own.Headers)
	m.SaysReasoning = m.SaysReasoning || own.SaysReasoning
	return m
}

// Overrides reports whether modelOverrides has an entry for a model.
func (p Provider) Overrides(modelID string) bool { return p.overrides[modelID] != nil }
