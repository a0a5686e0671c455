package tool

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pith/pith/internal/tool/callctx"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/sandbox"
)

// checkPlace looks at where a new file would go, since small models invent absolute paths. For a
// place outside the working directory it returns a sentence for the result. It refuses, the first
// time, to make a folder there that nobody has named.
func checkPlace(ctx context.Context, box sandbox.Sandbox, name string) (note string, err error) {
	view, inSession := callctx.ConversationFrom(ctx)
	if !inSession || !isOutside(ctx, box, name) {
		return "", nil
	}
	folder := path.Dir(filepath.ToSlash(name))
	missing := firstMissingFolder(ctx, box, folder)
	if missing == "" && isTemporary(folder) {
		return "", nil
	}
	if missing == "" {
		return fmt.Sprintf("It is outside the working directory, %s.", box.Dir()), nil
	}
	cause := fmt.Sprintf("the folder %s does not exist, and is outside the working directory", missing)
	isAbsolute := path.IsAbs(folder) || filepath.IsAbs(name)
	messages := withoutFreshRefusals(view.Messages())
	if isAbsolute && !isTemporary(path.Dir(missing)) && !userNamed(ctx, box, messages, missing) && !wasTold(messages, cause) {
		return "", fmt.Errorf("nothing was written: %s, %s. For a file of the project, give a relative path, such as %s. "+
			"If you do mean that place, repeat the call", cause, box.Dir(), path.Base(filepath.ToSlash(name)))
	}
	return fmt.Sprintf("That made the folder %s, outside the working directory, %s.", missing, box.Dir()), nil
}

// isOutside asks the sandbox only about a path that does not plainly stay in the working directory.
func isOutside(ctx context.Context, box sandbox.Sandbox, name string) bool {
	isWithin := func(dir, name string) bool {
		relative, err := filepath.Rel(dir, name)
		return err == nil && filepath.IsLocal(relative)
	}
	if filepath.IsLocal(name) && !strings.HasPrefix(name, "~") || isWithin(box.Dir(), name) {
		return false
	}
	dir, dirErr := box.Resolve(ctx, box.Dir())
	file, fileErr := box.Resolve(ctx, name)
	return dirErr == nil && fileErr == nil && !isWithin(dir, file)
}

// firstMissingFolder returns the topmost folder that would have to be made, or "".
func firstMissingFolder(ctx context.Context, box sandbox.Sandbox, folder string) string {
	missing := ""
	for ; folder != path.Dir(folder); folder = path.Dir(folder) {
		if _, err := box.Stat(ctx, folder); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		missing = folder
	}
	return missing
}

func isTemporary(folder string) bool { return folder == "/tmp" || folder == "/var/tmp" }

// userNamed reports whether a prompt, an instruction or a note has the path of a folder, in full or from ~.
// A piece of another path does not count, or /home/me/project would vouch for /project.
func userNamed(ctx context.Context, box sandbox.Sandbox, messages []*llm.Message, folder string) bool {
	spellings := regexp.QuoteMeta(folder)
	home, homeErr := box.Resolve(ctx, "~")
	target, targetErr := box.Resolve(ctx, folder)
	inHome, isInHome := strings.CutPrefix(filepath.ToSlash(target), filepath.ToSlash(home)+"/")
	if homeErr == nil && targetErr == nil && isInHome {
		spellings += `|(~|\$HOME)/` + regexp.QuoteMeta(inHome)
	}
	named, err := regexp.Compile(`(^|[^\w.~-])(` + spellings + `)($|[^\w-])`)
	if err != nil {
		return false
	}
	return slices.ContainsFunc(messages, func(m *llm.Message) bool {
		return m.Role != llm.RoleAssistant && m.Role != llm.RoleToolResult && named.MatchString(shownBy(m))
	})
}
