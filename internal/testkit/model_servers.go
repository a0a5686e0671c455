package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// The servers of this file listen on their usual ports, where pith finds them.
// A test that starts one cannot be parallel, though its subtests can.

func findProgram(t testing.TB, name string) string {
	t.Helper()
	program, err := exec.LookPath(name)
	Need(t, name+" on PATH", err)
	return program
}

func writeIn(t testing.TB, dir, name string, content []byte) {
	t.Helper()
	NoError(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
}

// StartLiteLLM starts the LiteLLM proxy on port 4000, with a configuration in YAML or JSON.
func StartLiteLLM(t testing.TB, config string) *Peer {
	t.Helper()
	program := findProgram(t, "litellm")
	p := newPeer(t, "4000", func(_, port string) *exec.Cmd {
		cmd := exec.Command(program, "--config", "config.yaml", "--host", "127.0.0.1", "--port", port)
		cmd.Env = []string{"LITELLM_LOCAL_MODEL_COST_MAP=True"} // Otherwise it downloads its table of models.
		return cmd
	})
	writeIn(t, p.Home, "config.yaml", []byte(config))
	p.Start()
	return p
}

// StartMLX starts mlx-lm's server on port 8080. The model is a folder, or a repository in the Hugging Face cache under home.
func StartMLX(t testing.TB, home, model string) *Peer {
	t.Helper()
	program := findProgram(t, "mlx_lm.server")
	p := newPeer(t, "8080", func(_, port string) *exec.Cmd {
		cmd := exec.Command(program, "--model", model, "--host", "127.0.0.1", "--port", port)
		cmd.Env = []string{"HF_HUB_OFFLINE=1"}
		return cmd
	})
	p.Home = home
	p.Start()
	return p
}

// StartLlamaSwap starts llama-swap on port 8080, with a configuration in YAML or JSON.
// Its commands can run llama-server, and find the tiny model as tiny.gguf.
func StartLlamaSwap(t testing.TB, config string) *Peer {
	t.Helper()
	findProgram(t, "llama-server")
	program := findProgram(t, "llama-swap")
	p := newPeer(t, "8080", func(_, port string) *exec.Cmd {
		return exec.Command(program, "-config", "config.yaml", "-listen", "127.0.0.1:"+port)
	})
	p.stopSignal = os.Interrupt
	writeIn(t, p.Home, "config.yaml", []byte(config))
	writeIn(t, p.Home, "tiny.gguf", TinyModel())
	p.Start()
	return p
}

// The two releases of Ollama that CI has, by the names of their programs.
const (
	OldOllama    = "ollama"
	NewestOllama = "ollama-newest"
)

// An Ollama is a real Ollama server.
type Ollama struct {
	*Peer
	program string
}

// StartOllama starts [OldOllama] or [NewestOllama] on port 11434, with no models and with env added to its environment.
func StartOllama(t testing.TB, release string, env ...string) *Ollama {
	t.Helper()
	program := findProgram(t, release)
	p := newPeer(t, "11434", func(_, port string) *exec.Cmd {
		cmd := exec.Command(program, "serve")
		cmd.Env = append([]string{"OLLAMA_HOST=127.0.0.1:" + port, "OLLAMA_NO_CLOUD=1"}, env...)
		return cmd
	})
	p.stopSignal = os.Interrupt
	p.Start()
	return &Ollama{Peer: p, program: program}
}

// Create adds a model, made of a GGUF file and further lines for its Modelfile.
func (o *Ollama) Create(name string, gguf []byte, modelfile string) {
	o.t.Helper()
	dir := o.t.TempDir()
	writeIn(o.t, dir, "model.gguf", gguf)
	writeIn(o.t, dir, "Modelfile", []byte("FROM ./model.gguf\nPARAMETER num_thread 1\n"+modelfile))
	cmd := exec.Command(o.program, "create", name)
	cmd.Dir = dir
	cmd.Env = []string{"HOME=" + o.Home, "OLLAMA_HOST=" + o.URL}
	output, err := cmd.CombinedOutput()
	if err != nil {
		o.t.Fatalf("ollama create: %v\n%s", err, output)
	}
}
