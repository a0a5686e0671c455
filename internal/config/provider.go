package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/jsonfile"
	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/config/cloud"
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
	// chatless says that the entry is only about models that pith has no use for.
	chatless bool
	// overrides, by model, are closures so that fmt cannot reach the file's
	// text, with the keys in it.
	overrides map[string]func(*Model)
}

// Providers reads models.json and auth.json. Providers come in the order of their files, pith's first.
// One of pith's hides one of Pi's with the same ID. Registered, unless it is empty, is an object
// with the providers of extensions, whose fields replace those of the files. Their headers are added to the files'.
func (u *User) Providers(registered []byte) (providers []Provider, notices []string, err error) {
	stored, err := u.credentials()
	if err != nil {
		return nil, nil, err
	}
	r := providerReader{user: u, stored: stored}
	_ = jsonio.Unmarshal(registered, &r.registered) // There may be none.
	for depth, dir := range u.dirs() {
		if err := r.readFile(filepath.Join(dir, "models.json"), depth); err != nil {
			return nil, nil, err
		}
	}
	r.addRegistered()
	return r.providers, r.notices, nil
}

// providerReader collects the providers of the files and of the extensions.
type providerReader struct {
	user   *User
	stored []credentials
	// registered has those of the extensions' providers that no file has had so far.
	registered jsonio.Object

	providers []Provider
	notices   []string
}

// readFile adds the providers of one models.json. Depth is the index of its folder in [User.dirs].
func (r *providerReader) readFile(path string, depth int) error {
	f, err := jsonfile.Read(path)
	if err != nil {
		return err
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
		if slices.ContainsFunc(r.providers, func(p Provider) bool { return p.ID == id }) {
			continue
		}
		credential := r.user.findCredential(r.stored, id)
		p, withoutURL := readProvider(id, listed.Get(id), credential.Env, &ignored)
		skipped = append(skipped, withoutURL...)
		if changes := r.registered.Get(id); changes != nil {
			p = r.withChanges(id, listed.Get(id).Raw(), changes, credential.Env)
			r.registered.Delete(id)
		}
		// A key in auth.json wins over one in models.json, unless the latter is of a higher layer.
		if p.APIKey.IsZero() || !r.user.findCredential(r.stored[:depth+1], id).Key.IsZero() {
			p.APIKey = credential.Key
		}
		if p.isUsable() {
			r.providers = append(r.providers, p)
		}
	}
	if err := f.Err(); err != nil {
		return err
	}
	r.notices = append(r.notices, ignored.notices(f.Path)...)
	if len(skipped) > 0 {
		notice := noticef(`%s: skipping %s: a provider that is not built in needs a "baseUrl"`, f.Path, strings.Join(skipped, ", "))
		r.notices = append(r.notices, notice)
	}
	return nil
}

// addRegistered adds the providers that only the extensions have.
func (r *providerReader) addRegistered() {
	for _, entry := range r.registered {
		credential := r.user.findCredential(r.stored, entry.Key)
		p := r.withChanges(entry.Key, nil, entry.Value, credential.Env)
		if !p.isUsable() {
			continue
		}
		if !credential.Key.IsZero() {
			p.APIKey = credential.Key
		}
		r.providers = append(r.providers, p)
	}
}

// hasAddress reports whether it is known where the provider's requests go.
func (p Provider) hasAddress() bool { return p.BaseURL != "" || p.Cloud != nil }

// isUsable reports whether the provider may have a model to talk to.
func (p Provider) isUsable() bool { return p.hasAddress() && !p.chatless }

// withChanges lays what an extension says over a file's entry, which may be nil.
// After a fault, it adds a notice and returns the zero Provider.
func (r *providerReader) withChanges(id string, entry, changes []byte, env Env) Provider {
	var fields, changed jsonio.Object
	// A value that is not an object has no fields.
	_ = jsonio.Unmarshal(entry, &fields)
	_ = jsonio.Unmarshal(changes, &changed)
	for _, field := range changed {
		if field.Key == "headers" {
			field.Value = overlay(fields.Get(field.Key), field.Value)
		}
		fields.Set(field.Key, field.Value)
	}
	var p Provider
	f, err := jsonfile.Parse("an extension's provider "+id, string(jsonio.MustMarshal(fields)))
	if err == nil {
		p, _ = readProvider(id, f.Root(), env, new(ignoredKeys))
		err = f.Err()
	}
	if err == nil && !p.hasAddress() && !p.chatless {
		err = fmt.Errorf(`%s needs a "baseUrl"`, id)
	}
	if err != nil {
		r.notices = append(r.notices, noticef("skipping a provider: %v", err))
		return Provider{}
	}
	return p
}

// overlay returns an object with the members of both, where those of top win. If either is no object, it returns top.
func overlay(bottom, top []byte) []byte {
	var members, changed jsonio.Object
	if jsonio.Unmarshal(bottom, &members) != nil || jsonio.Unmarshal(top, &changed) != nil {
		return top
	}
	for _, member := range changed {
		members.Set(member.Key, member.Value)
	}
	return jsonio.MustMarshal(members)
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
	imageOverridesKey, classifierOverridesKey,
}

// readProvider also returns the names of what has no base URL: the provider
// itself, or some of its models.
func readProvider(id string, object jsonfile.Value, env Env, ignored *ignoredKeys) (p Provider, withoutURL []string) {
	for name, v := range object.Fields() {
		if name == "oauth" {
			ignored.unsupported = append(ignored.unsupported, v.Key)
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
		new(Model).read(override, env, ignored) // This reading only reports the override's faults.
		p.overrides[modelID] = func(m *Model) { m.read(override, env, new(ignoredKeys)) }
	}
	entries, hasOthers := chatEntries(id, object, ignored)
	p.chatless = len(entries) == 0 && hasOthers && !p.listsItsModels(object)
	if p.chatless {
		return p, nil
	}
	for _, entry := range entries {
		m := p.readModel(entry, env, ignored)
		if m.BaseURL == "" && p.Cloud == nil {
			withoutURL = append(withoutURL, m.String())
		} else if i := slices.IndexFunc(p.Models, func(other Model) bool { return other.ID == m.ID }); i >= 0 {
			p.Models[i] = m
		} else {
			p.Models = append(p.Models, m)
		}
	}
	if !p.hasAddress() {
		if len(p.Models) == 0 && cloud.Lacking(id) != "" {
			ignored.unsupported = append(ignored.unsupported, object.Key)
			return p, nil
		}
		if len(p.Models) == 0 {
			return p, []string{id}
		}
		p.BaseURL = p.Models[0].BaseURL
	}
	return p, withoutURL
}

func (p Provider) readModel(entry jsonfile.Value, env Env, ignored *ignoredKeys) Model {
	if !entry.IsObject() || entry.Get("id").Text() == "" {
		entry.Failf(`must be an object with the server's name for the model, as in {"id": "qwen3"}`)
	}
	var own Model
	own.read(entry, env, ignored)
	p.Headers = MergeMaps(p.Headers, own.Headers) // Those of an override come on top.
	m := p.Complete(own.Model)
	m.SaysReasoning = m.SaysReasoning || own.SaysReasoning
	return m
}

// Overrides reports whether modelOverrides has an entry for a model.
func (p Provider) Overrides(modelID string) bool { return p.overrides[modelID] != nil }
