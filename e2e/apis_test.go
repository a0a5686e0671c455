//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

func TestOneSessionGoesThroughEachAPIOfARealLlamaServer(t *testing.T) {
	llama, w := StartLlama(t), emptyWorld(t)
	apis := []string{"anthropic-messages", "openai-responses", "openai-completions"}
	var models []string
	for _, api := range apis {
		models = append(models, fmt.Sprintf(`{"id":%q,"api":%[1]q,"reasoning":true}`, api))
	}
	w.write("~/.pith/models.json", fmt.Sprintf(`{"providers":{"box":{"baseUrl":"%s/v1","models":[%s]}}}`, llama.URL, strings.Join(models, ",")))
	for _, api := range apis {
		Equal(t, w.pith("-c", "--model", "box/"+api, "hi").stdout, TinyText+"\n")
		Contains(t, ReadFile(t, w.session()), `"api":"`+api+`"`)
	}
	Equal(t, strings.Count(ReadFile(t, w.session()), `"thinking":"`+TinyReasoning), len(apis))
}
