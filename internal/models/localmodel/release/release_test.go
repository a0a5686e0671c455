package release

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/pith/pith/internal/testkit"
)

// publishedRelease has the names that llama.cpp's release workflow gives its files.
func publishedRelease() Release {
	r := Release{Tag: "b1"}
	for name := range strings.FieldsSeq(`macos-arm64 macos-x64 android-arm64 linux-arm64-snapdragon ubuntu-x64 ubuntu-arm64
		ubuntu-26.04-s390x ubuntu-s390x ubuntu-zdnn-s390x ubuntu-vulkan-x64 ubuntu-vulkan-arm64 ubuntu-cuda-12.8-x64 ubuntu-cuda-13.5-x64
		ubuntu-cuda-13.5-arm64 ubuntu-rocm-10.0-x64 ubuntu-openvino-2026.4.1-x64 ubuntu-sycl-fp16-x64`) {
		r.Assets = append(r.Assets, Asset{Name: "llama-b1-bin-" + name + ".tar.gz"})
		if strings.Contains(name, "cuda") {
			r.Assets = append(r.Assets, Asset{Name: "cudart-llama-b1-bin-" + name + ".tar.gz"})
		}
	}
	for name := range strings.FieldsSeq("cpu-x64 cpu-arm64 opencl-adreno-arm64 cuda-12.4-x64 cuda-13.5-x64 vulkan-x64 sycl-x64 rocm-10.0-x64") {
		r.Assets = append(r.Assets, Asset{Name: "llama-b1-bin-win-" + name + ".zip"})
		if strings.Contains(name, "cuda") {
			r.Assets = append(r.Assets, Asset{Name: "cudart-llama-bin-win-" + name + ".zip"})
		}
	}
	return r
}

func TestEachSystemGetsItsBuilds(t *testing.T) {
	for _, c := range []struct {
		name, system string
		backend      Backend
		driver, card string
		want         string
	}{
		{"Linux", "linux/amd64", CPU, "", "", "ubuntu-x64.tar.gz"},
		{"Linux on ARM", "linux/arm64", CPU, "", "", "ubuntu-arm64.tar.gz"},
		{"a mainframe", "linux/s390x", CPU, "", "", "ubuntu-s390x.tar.gz"},
		{"Apple's chips", "darwin/arm64", CPU, "", "", "macos-arm64.tar.gz"},
		{"Windows", "windows/amd64", CPU, "", "", "win-cpu-x64.zip"},
		{"FreeBSD", "freebsd/amd64", CPU, "", "", ""},
		{"RISC-V", "linux/riscv64", CPU, "", "", ""},
		{"Vulkan", "linux/amd64", Vulkan, "", "", "ubuntu-vulkan-x64.tar.gz"},
		{"ROCm", "windows/amd64", ROCm, "", "", "win-rocm-10.0-x64.zip"},
		{"a new driver", "linux/amd64", CUDA, "13.5", "7.5", "ubuntu-cuda-13.5-x64.tar.gz ubuntu-cuda-12.8-x64.tar.gz"},
		{"an older driver and compiled code", "windows/amd64", CUDA, "13.0", "8.9", "win-cuda-13.5-x64.zip win-cuda-12.4-x64.zip"},
		{"an older driver that would have to compile", "linux/amd64", CUDA, "13.0", "7.5", "ubuntu-cuda-12.8-x64.tar.gz"},
		{"a driver for CUDA 12", "linux/amd64", CUDA, "12.2", "8.6", "ubuntu-cuda-12.8-x64.tar.gz"},
		{"a driver for CUDA 11", "linux/amd64", CUDA, "11.8", "8.6", ""},
		{"Pascal", "linux/amd64", CUDA, "13.5", "6.1", "ubuntu-cuda-12.8-x64.tar.gz"},
		{"Kepler", "linux/amd64", CUDA, "12.8", "3.5", ""},
		{"DGX Spark", "linux/arm64", CUDA, "13.0", "12.1", "ubuntu-cuda-13.5-arm64.tar.gz"},
	} {
		t.Run(c.name, func(t *testing.T) {
			target := Target{Driver: ParseVersion(c.driver), Cards: []Version{ParseVersion(c.card)}}
			target.OS, target.Arch, _ = strings.Cut(c.system, "/")
			var names []string
			for _, p := range publishedRelease().Packages(target, c.backend) {
				name := strings.TrimPrefix(p.Program.Name, "llama-b1-bin-")
				names = append(names, name)
				Equal(t, strings.HasSuffix(p.Runtime.Name, name), c.backend == CUDA)
			}
			Equal(t, strings.Join(names, " "), c.want)
		})
	}
}

func newClient(t *testing.T, env map[string]string, client *http.Client) *Client {
	c, err := New(func(name string) string { return env[name] }, client)
	NoError(t, err)
	c.pause = time.Millisecond
	return c
}

func TestAVersionLeadsToItsBuild(t *testing.T) {
	github := StartGitHub(t)
	github.Publish("b1", nil)
	github.Publish("b2", nil)
	client := newClient(t, map[string]string{"PITH_GITHUB_API": github.URL}, http.DefaultClient)
	for tag, want := range map[string]string{"": "b2", "v1.0.0": "b2", "b1": "b1"} {
		found, err := client.Find(t.Context(), tag)
		NoError(t, err)
		Equal(t, found.Tag, want)
	}
	_, err := client.Find(t.Context(), "../../../other/repo/releases/latest")
	ErrorContains(t, err, "is no tag")
	github.SetDigest("nightly-tag.txt", "sha256:"+strings.Repeat("0", 64))
	_, err = client.Find(t.Context(), "")
	ErrorContains(t, err, "not arrived intact")
}

// handlerTransport answers every request in this process.
type handlerTransport http.HandlerFunc

func (h handlerTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	h(recorder, req)
	return recorder.Result(), nil
}

func TestAVersionWithoutABuildLeadsToARecentOneThatIsComplete(t *testing.T) {
	api := handlerTransport(func(w http.ResponseWriter, r *http.Request) {
		answer := `[{"tag_name":"b3","assets":[{}]},{"tag_name":"b2","assets":[{},{}]},{"tag_name":"b1","assets":[{},{}]}]`
		if strings.HasSuffix(r.URL.Path, "/latest") {
			answer = `{"tag_name":"v2.0.0","assets":[]}`
		}
		_, _ = w.Write([]byte(answer))
	})
	found, err := newClient(t, nil, &http.Client{Transport: api}).Find(t.Context(), "")
	NoError(t, err)
	Equal(t, found.Tag, "b2")
}

func TestATokenGoesOnlyToGitHubAndOnlyAtItsLimit(t *testing.T) {
	for _, c := range []struct {
		name, mirror, token, sent string
		fails                     bool
	}{
		{"with a token", "", "secret", "[ Bearer secret]", false},
		{"without one", "", "", "[]", true},
		{"at a mirror", "https://mirror.example", "secret", "[]", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			var sent []string
			api := handlerTransport(func(w http.ResponseWriter, r *http.Request) {
				sent = append(sent, r.Header.Get("Authorization"))
				if r.Header.Get("Authorization") == "" {
					w.Header().Set("X-RateLimit-Remaining", "0")
					w.WriteHeader(http.StatusForbidden)
				}
				_, _ = w.Write([]byte(`{"tag_name":"b1"}`))
			})
			env := map[string]string{"GITHUB_TOKEN": c.token, "PITH_GITHUB_API": c.mirror}
			_, err := newClient(t, env, &http.Client{Transport: api}).Find(t.Context(), "b1")
			Equal(t, errors.Is(err, errRateLimit), c.fails)
			Equal(t, fmt.Sprint(sent), c.sent)
		})
	}
}

func TestADownloadSurvivesItsConnection(t *testing.T) {
	const name, content = "llama-b1-bin-x.zip", "0123456789"
	send := func(text string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(text)) }
	}
	busy := func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }
	for _, c := range []struct {
		name    string
		upsets  []http.HandlerFunc
		failure string
	}{
		{"it breaks off", []http.HandlerFunc{send("0123")}, ""},
		{"the range is ignored", []http.HandlerFunc{send("0123"), send(content)}, ""},
		{"the server is busy", []http.HandlerFunc{busy, busy}, ""},
		{"it never gets further", []http.HandlerFunc{send("0"), send("0"), send("0"), send("0"), send("0")}, "broke off"},
		{"it brings other bytes", []http.HandlerFunc{send("<html>a portal</html>")}, "does not have the SHA-256"},
	} {
		t.Run(c.name, func(t *testing.T) {
			github := StartGitHub(t)
			github.Publish("b1", map[string][]byte{name: []byte(content)})
			github.Upset(name, c.upsets...)
			client := newClient(t, map[string]string{"PITH_GITHUB_API": github.URL}, http.DefaultClient)
			found, err := client.Find(t.Context(), "")
			NoError(t, err)
			dir := t.TempDir()
			download := func() (string, error) {
				return client.Download(t.Context(), found.Assets[0], dir, func(Asset, int64) {})
			}
			if c.failure != "" {
				_, err := download()
				ErrorContains(t, err, c.failure)
			}
			path, err := download()
			NoError(t, err)
			Equal(t, ReadFile(t, path), content)
		})
	}
}

func TestAFileWithoutAProperDigestIsRefused(t *testing.T) {
	for _, digest := range []string{"", "md5:" + strings.Repeat("0", 32), "sha256:abc", "sha256:../" + strings.Repeat("0", 61)} {
		_, err := new(Client).Download(t.Context(), Asset{Digest: digest}, t.TempDir(), nil)
		Equal(t, errors.Is(err, ErrNoChecksum), true)
	}
}

func zipOf(t *testing.T, name string) []byte {
	var archive bytes.Buffer
	files := zip.NewWriter(&archive)
	file, err := files.Create(name)
	NoError(t, err)
	_, err = file.Write([]byte("content"))
	NoError(t, errors.Join(err, files.Close()))
	return archive.Bytes()
}

// unpackInto unpacks into the folder "build" of a new folder, which it returns.
func unpackInto(t *testing.T, name string, archive []byte) (parent string, err error) {
	path := filepath.Join(t.TempDir(), "archive")
	parent = t.TempDir()
	NoError(t, errors.Join(os.WriteFile(path, archive, 0o600), os.Mkdir(filepath.Join(parent, "build"), 0o700)))
	return parent, Unpack(t.Context(), Asset{Name: name}, path, filepath.Join(parent, "build"))
}

func TestBothKindsOfArchiveAreUnpacked(t *testing.T) {
	library := TarGz(t, TarEntry{Name: "llama-b1/libggml.so", Link: "libggml.so.1"}, TarEntry{Name: "llama-b1/libggml.so.1", Content: "content"})
	parent, err := unpackInto(t, "a.tar.gz", library)
	NoError(t, err)
	Equal(t, ReadFile(t, filepath.Join(parent, "build", "libggml.so")), "content")
	parent, err = unpackInto(t, "a.zip", zipOf(t, "llama-server.exe"))
	NoError(t, err)
	Equal(t, ReadFile(t, filepath.Join(parent, "build", "llama-server.exe")), "content")
}

func TestAnArchiveCannotLeaveItsFolder(t *testing.T) {
	for name, archive := range map[string][]byte{
		"parent.tar.gz":        TarGz(t, TarEntry{Name: "top/../../out"}),
		"absolute.tar.gz":      TarGz(t, TarEntry{Name: filepath.Join(t.TempDir(), "out")}),
		"link.tar.gz":          TarGz(t, TarEntry{Name: "top/up", Link: ".."}, TarEntry{Name: "top/up/out"}),
		"absolute-link.tar.gz": TarGz(t, TarEntry{Name: "top/llama-server", Link: t.TempDir()}),
		"two-links.tar.gz":     TarGz(t, TarEntry{Name: "top/here", Link: "."}, TarEntry{Name: "top/up", Link: "here/../out"}),
		"parent.zip":           zipOf(t, "../out"),
	} {
		t.Run(name, func(t *testing.T) {
			parent, err := unpackInto(t, name, archive)
			ErrorContains(t, err, "leads out of its folder")
			entries, err := os.ReadDir(parent)
			NoError(t, err)
			Equal(t, len(entries), 1)
		})
	}
}
