package terminal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/pith/pith/internal/tool/picture"
	"github.com/pith/pith/llm"
	"github.com/pith/pith/sandbox"
)

// A mention is the path of an image in a prompt.
type mention struct {
	path string
	// meant says that it has an @, or is absolute as a dropped or pasted file's is.
	meant bool
}

// namedImages loads the images whose paths stand in a prompt. Only those that
// are meant can keep it from being sent: a prompt may well ask about a damaged
// file, or hold a listing of a folder.
func namedImages(ctx context.Context, box sandbox.Sandbox, prompt string, resize bool) (llm.Content, error) {
	const most = 20
	mentions := slices.DeleteFunc(imageMentions(prompt), func(m mention) bool {
		info, err := box.Stat(ctx, m.path)
		return err != nil || !info.Mode().IsRegular()
	})
	if len(mentions) > most {
		mentions = slices.DeleteFunc(mentions, func(m mention) bool { return !m.meant })
	}
	if len(mentions) > most {
		return nil, fmt.Errorf("the prompt names more than %d images; send them a few at a time, or name them by relative paths without @", most)
	}
	var images llm.Content
	for _, m := range mentions {
		image, err := loadImage(ctx, box, m.path, resize)
		if err == nil {
			images = append(images, image)
		} else if m.meant {
			return nil, fmt.Errorf("cannot attach %s: %w; to only name it, use a relative path without @", m.path, err)
		}
	}
	return images, nil
}

func loadImage(ctx context.Context, box sandbox.Sandbox, name string, resize bool) (llm.Block, error) {
	const maxSize = 64 << 20
	file, err := box.Open(ctx, name)
	if err != nil {
		return llm.Block{}, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxSize+1))
	if err != nil {
		return llm.Block{}, err
	}
	if len(data) > maxSize {
		return llm.Block{}, fmt.Errorf("it is larger than %d MiB", maxSize>>20)
	}
	return picture.Load(data, resize)
}

// imageMentions finds paths as people type them, and as terminals paste a file
// that is dropped on them: in quotes, with backslashes before spaces, or as a URL.
func imageMentions(prompt string) []mention {
	var mentions []mention
	places := map[string]int{}
	for rest := prompt; rest != ""; {
		var word string
		var marked bool
		rest, marked = strings.CutPrefix(strings.TrimLeftFunc(rest, func(r rune) bool { return unicode.IsSpace(r) || r == '(' }), "@")
		word, rest = cutWord(rest)
		word = strings.TrimRight(word, ".,;:!?)")
		if !slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp"}, strings.ToLower(path.Ext(word))) {
			continue
		}
		if link, err := url.Parse(word); err == nil && link.Scheme == "file" {
			word = link.Path
		}
		i, seen := places[word]
		if !seen {
			i = len(mentions)
			places[word] = len(mentions)
			mentions = append(mentions, mention{path: word})
		}
		mentions[i].meant = mentions[i].meant || marked || path.IsAbs(word) || filepath.IsAbs(word)
	}
	return mentions
}

func cutWord(text string) (word, rest string) {
	const longestPath = 1024
	if text != "" && strings.ContainsRune("'\"`", rune(text[0])) {
		if end := strings.IndexByte(text[1:min(len(text), longestPath)], text[0]); end >= 0 {
			return text[1 : 1+end], text[2+end:]
		}
	}
	for i, r := range text {
		if unicode.IsSpace(r) && (i == 0 || r != ' ' || text[i-1] != '\\') {
			text, rest = text[:i], text[i:]
			break
		}
	}
	return strings.ReplaceAll(text, `\ `, " "), rest
}

// saveImage stores an image where the model's tools can reach it too, and
// returns its path as a word of a prompt.
func saveImage(ctx context.Context, box sandbox.Sandbox, image []byte) (string, error) {
	if !picture.Sniff(image) {
		return "", errors.New("the clipboard's image is not a PNG, JPEG, GIF, WebP or BMP")
	}
	file, name, err := box.CreateTemp(ctx, "pith-image-*."+path.Base(http.DetectContentType(image)))
	if err != nil {
		return "", err
	}
	_, err = file.Write(image)
	if strings.Contains(name, " ") {
		name = `"` + name + `"`
	}
	return " " + name + " ", errors.Join(err, file.Close())
}
