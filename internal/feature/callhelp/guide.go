package callhelp

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
	"github.com/pith/pith/internal/provider/constraint"
	"github.com/pith/pith/llm"
)

const (
	maxNamed  = 3
	maxLooks  = 4
	maxForced = 8
)

func (h *helper) guide(ctx context.Context, tools []llm.ToolSpec, wantsChange bool) *constraint.Reply {
	j := &h.job
	reply := &constraint.Reply{}
	reply.Temperature, _ = strconv.ParseFloat(os.Getenv("X_TEMP"), 64)
	existing, missing := h.namedFiles(ctx)
	unread := slices.DeleteFunc(slices.Clone(existing), func(p string) bool { return slices.Contains(h.known, p) })
	mayLook := j.callingReplies < maxLooks && !j.wasRefused() && !j.changed
	read := func(paths ...string) *constraint.Reply {
		schema := []byte(`{"type":"string"}`)
		if len(paths) > 0 {
			schema = jsonio.MustMarshal(map[string]any{"enum": paths})
		}
		reply.Tools = []llm.ToolSpec{{Name: "read", Parameters: constraint.Object(jsonio.Member{Key: "path", Value: schema})}}
		return reply
	}
	switch {
	case mayLook && len(unread) > 0:
		return read(unread...)
	case mayLook && wantsChange && len(missing) == 0 && len(h.known) == 0:
		return read(".")
	case mayLook && wantsChange && len(missing) == 0 && slices.Equal(h.known, []string{"."}):
		return read()
	}
	reply.MayAnswer = !wantsChange || j.changed || j.callingReplies >= maxForced
	for _, spec := range tools {
		if slices.Contains(strings.Fields(os.Getenv("X_WITHOUT")), spec.Name) || !reply.MayAnswer && spec.Name == "bash" {
			continue
		}
		spec.Parameters = requiredOnly(spec.Parameters)
		reply.Tools = append(reply.Tools, spec)
	}
	return reply
}

func requiredOnly(schema []byte) []byte {
	var s struct {
		Properties jsonio.Object `json:"properties"`
		Required   []string      `json:"required"`
	}
	if jsonio.Unmarshal(schema, &s) != nil || len(s.Required) == 0 {
		return schema
	}
	return constraint.Object(slices.DeleteFunc(s.Properties, func(m jsonio.Member) bool { return !slices.Contains(s.Required, m.Key) })...)
}

func (h *helper) namedFiles(ctx context.Context) (existing, missing []string) {
	for _, name := range pathsIn(h.job.request) {
		if info, err := h.agent.Session.Sandbox().Stat(ctx, name); err != nil {
			missing = append(missing, name)
		} else if info.Mode().IsRegular() {
			existing = append(existing, name)
		}
	}
	return existing, missing
}

// pathsIn returns the first words of a request that look like the names of files in the project.
func pathsIn(request string) []string {
	var paths []string
	for _, word := range wordsOf(ownWords(request)) {
		isPath := isFileName(word) || word == "Makefile" || word == "Dockerfile"
		if isPath && filepath.IsLocal(word) && len(paths) < maxNamed && !slices.Contains(paths, path.Clean(word)) {
			paths = append(paths, path.Clean(word))
		}
	}
	return paths
}
