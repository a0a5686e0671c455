package config

import (
	"cmp"

	"github.com/pith/pith/internal/base/jsonfile"
)

// The values of a model's "type" in models.json.
const (
	typeChat       = "chat"
	typeImage      = "image"
	typeClassifier = "classifier"
)

const (
	imageOverridesKey      = "imageModelOverrides"
	classifierOverridesKey = "classifierModelOverrides"

	imageModels      = "image models"
	classifierModels = "classifier models"
)

// uselessKind says what kind of model has this type and API, if pith has no use for that kind, and returns "" otherwise.
// An API that Pi does not know either may be an extension's, so it counts as useful.
func uselessKind(modelType, api string) string {
	switch modelType {
	case typeImage:
		return imageModels
	case typeClassifier:
		return classifierModels
	}
	switch api {
	case "openrouter-chat-images", "openrouter-images", "pi-image":
		return imageModels
	case "typesafe-system-one", "cloudflare-workers-ai-system-one", "llama-cpp-classify", "openai-decisions", "pi-decision":
		return classifierModels
	}
	return ""
}

// isLackingAPI reports whether a chat API is one of Pi's that pith does not speak.
func isLackingAPI(api string) bool { return api == "google-interactions" || api == "pi-messages" }

// chatEntries returns those of a provider's "models" that are chat models, and reports whether it names models of other
// kinds. It records those, and the chat models whose API pith lacks.
func chatEntries(providerID string, provider jsonfile.Value, ignored *ignoredKeys) (entries []jsonfile.Value, hasOthers bool) {
	addOther := func(kind, modelID string) {
		ignored.addModel(kind, providerID+"/"+modelID)
		hasOthers = true
	}
	for _, entry := range provider.Get("models").Elements() {
		if !entry.IsObject() {
			entries = append(entries, entry) // Reading it reports the fault.
			continue
		}
		modelID := entry.Get("id").Text()
		api := cmp.Or(entry.Get("api").Text(), provider.Get("api").Text())
		if kind := uselessKind(entry.Get("type").Text(), api); kind != "" {
			addOther(kind, modelID)
			continue
		}
		if isLackingAPI(api) {
			// The entry is kept, since an extension may serve it, and naming it gets an error that says why it is missing.
			ignored.addModel("models on the API "+api, providerID+"/"+modelID)
		}
		entries = append(entries, entry)
	}
	for modelID := range provider.Get(imageOverridesKey).Fields() {
		addOther(imageModels, modelID)
	}
	for modelID := range provider.Get(classifierOverridesKey).Fields() {
		addOther(classifierModels, modelID)
	}
	return entries, hasOthers
}

// listsItsModels reports whether a provider has chat models that its entry does not list. A server that is listed
// with other models only is not asked, since it would give those as chat models.
func (p Provider) listsItsModels(entry jsonfile.Value) bool {
	if p.Cloud != nil {
		return true
	}
	listsNone := len(entry.Get("models").Elements()) == 0
	return p.hasAddress() && (listsNone || p.ID == "llama.cpp")
}
