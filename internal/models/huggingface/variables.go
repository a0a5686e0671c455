package huggingface

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// variables finds the cache and the token where huggingface_hub does.
type variables struct {
	env  func(string) string
	home string
}

// token is the user's token for the hub, with the words that an error needs about it.
type token struct{ value, origin, remedy string }

// path reads a variable that holds a path, in which ~ and other variables may stand.
func (v variables) path(name string) string {
	path := v.env(name)
	if v.home != "" && (path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/")) {
		path = v.home + path[1:]
	}
	return os.Expand(path, func(name string) string { return cmp.Or(v.env(name), "$"+name) })
}

// inOwnFolder returns the path of something in Hugging Face's folder.
func (v variables) inOwnFolder(name string) string {
	caches := cmp.Or(v.path("XDG_CACHE_HOME"), filepath.Join(v.home, ".cache"))
	return filepath.Join(cmp.Or(v.path("HF_HOME"), filepath.Join(caches, "huggingface")), name)
}

// absolute returns "" for a relative path, which would name something in the project.
func absolute(path string) string {
	if !filepath.IsAbs(path) {
		return ""
	}
	return path
}

// cache returns the cache's folder, or "" if there can be none.
func (v variables) cache() string {
	return absolute(cmp.Or(v.path("HF_HUB_CACHE"), v.path("HUGGINGFACE_HUB_CACHE"), v.inOwnFolder("hub")))
}

func (v variables) token() token {
	for _, name := range []string{"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"} {
		if value := strings.TrimSpace(v.env(name)); value != "" {
			return token{value: value, origin: name, remedy: "set " + name + " to a new token"}
		}
	}
	file := absolute(cmp.Or(v.path("HF_TOKEN_PATH"), v.inOwnFolder("token")))
	stored, _ := os.ReadFile(file) // Most models need no token.
	return token{
		value:  strings.TrimSpace(string(stored)),
		origin: file,
		remedy: "run hf auth login again, or set HF_TOKEN",
	}
}

// Cache returns the folder in which Hugging Face's tools keep their repositories, or "" if there can be none.
func Cache(env func(string) string, home string) string {
	return variables{env: env, home: home}.cache()
}
