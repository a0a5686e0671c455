package server

import (
	"cmp"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/pith/pith/internal/base/jsonio"
)

// ShareFiles lets pith read the settings of a model from its folder, if the server
// is on this machine and does not tell them. HubCache holds the hub's repositories.
func (s *Server) ShareFiles(hubCache string) {
	address, err := url.Parse(s.baseURL)
	if err != nil || address.Hostname() != "localhost" && !net.ParseIP(address.Hostname()).IsLoopback() {
		return
	}
	if s.hubCache.Swap(&hubCache) == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		for id := range s.descriptions {
			if _, described := s.profiles[id]; !described {
				// The model's files may tell more than the server did.
				delete(s.descriptions, id)
			}
		}
	}
}

// modelFolder returns the folder of a model that is named by its path or its repository, or nothing.
func (s *Server) modelFolder(name string) string {
	hubCache := s.hubCache.Load()
	if hubCache == nil || name == "" {
		return ""
	}
	folder := name
	if !filepath.IsAbs(name) {
		if *hubCache == "" {
			return ""
		}
		repository := filepath.Join(*hubCache, "models--"+strings.ReplaceAll(name, "/", "--"))
		commit := strings.TrimSpace(string(readModelFile(repository, "refs/main")))
		folder = filepath.Join(repository, "snapshots", commit)
	}
	if readModelFile(folder, "config.json") == nil {
		return ""
	}
	return folder
}

// readModelFile returns nil for anything but a regular file of a sensible size.
func readModelFile(folder, name string) []byte {
	path := filepath.Join(folder, name)
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxAskReply {
		return nil
	}
	// A file that cannot be read is treated as missing.
	data, _ := os.ReadFile(path)
	return data
}

// readModelSettings leaves settings as they are where the file is missing or broken.
func readModelSettings(folder, name string, settings any) {
	_ = jsonio.Unmarshal(readModelFile(folder, name), settings)
}

// trainedWindow returns the window that a model was made for, or zero.
func trainedWindow(folder string) int {
	var config struct {
		Window int `json:"max_position_embeddings"`
		Text   struct {
			Window int `json:"max_position_embeddings"`
		} `json:"text_config"`
	}
	readModelSettings(folder, "config.json", &config)
	return max(cmp.Or(config.Text.Window, config.Window), 0)
}

// advisedSampling returns the sampling parameters that a model's makers give.
func advisedSampling(folder string) map[string]any {
	var config map[string]any
	readModelSettings(folder, "generation_config.json", &config)
	sampling := map[string]any{}
	for _, name := range []string{"temperature", "top_p", "top_k", "min_p"} {
		if value, ok := config[name].(float64); ok && value >= 0 {
			sampling[name] = value
		}
	}
	return sampling
}

// templateIn returns the source of a model's chat template, or nothing.
func templateIn(folder string) string {
	if source := readModelFile(folder, "chat_template.jinja"); source != nil {
		return string(source)
	}
	var config struct {
		Template string `json:"chat_template"`
	}
	readModelSettings(folder, "tokenizer_config.json", &config)
	return config.Template
}
