//go:build linux

package e2e

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestAnExtensionsServerThatWantsAKeyNamesTheCommand(t *testing.T) {
	t.Parallel()
	needPi(t)
	locked := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"error":{"message":"Invalid API Key"}}`, http.StatusUnauthorized)
	}))
	defer locked.Close()
	w := newWorld(t).with("~/.pith/models.json", "{}")
	w.write("~/.pith/extensions/box.js", `export default (pi) => pi.registerProvider("box", {
	name: "Box", baseUrl: "`+locked.URL+`/v1", api: "openai-completions", apiKey: "placeholder", models: [],
});`)

	w.fails("To store a key: pith auth login 'box'", "--offline", "-p", "hi")
}
