//go:build linux

package link_test

import (
	"bufio"
	"crypto/sha1"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"testing"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/sandboxtest"
	"github.com/pith/pith/sandbox"
)

// apiServer stands in for a cluster with the pod dev/web, for the real kubectl.
// It runs what is asked of the pod on this machine.
type apiServer struct {
	env   []string
	execs record
}

// startAPI gives the pod this PATH.
func startAPI(t *testing.T, path string) *apiServer {
	t.Helper()
	_, err := exec.LookPath("kubectl")
	Need(t, "kubectl 1.30 or later", err)
	s := &apiServer{}
	home := t.TempDir()
	mux := http.NewServeMux()
	for route, body := range map[string]string{
		"/api":    `{"kind":"APIVersions","versions":["v1"]}`,
		"/apis":   `{"kind":"APIGroupList"}`,
		"/api/v1": `{"kind":"APIResourceList","groupVersion":"v1","resources":[{"name":"pods","singularName":"pod","namespaced":true,"kind":"Pod"}]}`,
		"/api/v1/namespaces/dev/pods/web": `{"kind":"Pod","apiVersion":"v1","metadata":{"name":"web","namespace":"dev"},
			"spec":{"containers":[{"name":"app"},{"name":"tools"}]},"status":{"phase":"Running"}}`,
	} {
		mux.HandleFunc(route, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(w, body)
		})
	}
	mux.HandleFunc("/api/v1/namespaces/dev/pods/web/exec", func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		s.execs.add(fmt.Sprintf("container=%s stdin=%s tty=%s %s", query.Get("container"), query.Get("stdin"), query.Get("tty"), query["command"][:2]))
		cmd := exec.Command("/usr/bin/env", query["command"]...)
		cmd.Env = []string{"PATH=" + path, "HOME=" + home, "TMPDIR=" + home}
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		if err := serveExec(w, r, cmd); err != nil {
			t.Error(err)
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	config := fmt.Sprintf(`{"apiVersion":"v1","kind":"Config","current-context":"first",
		"clusters":[{"name":"whole","cluster":{"server":%q}}],
		"contexts":[{"name":"first","context":{"cluster":"whole"}}]}`, server.URL)
	NoError(t, os.WriteFile(home+"/config", []byte(config), 0o600))
	s.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "KUBECONFIG=" + home + "/config"}
	return s
}

// The first byte of a message of v5.channel.k8s.io.
const (
	stdinChannel, stdoutChannel, stderrChannel, statusChannel = 0, 1, 2, 3
	closeChannel                                              = 255
)

// serveExec connects a command to a WebSocket.
func serveExec(w http.ResponseWriter, r *http.Request, cmd *exec.Cmd) error {
	connection, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	defer connection.Close()
	accept := sha1.Sum([]byte(r.Header.Get("Sec-WebSocket-Key") + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"))
	_, _ = fmt.Fprintf(connection, "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"+
		"Sec-WebSocket-Protocol: v5.channel.k8s.io\r\nSec-WebSocket-Accept: %s\r\n\r\n", base64.StdEncoding.EncodeToString(accept[:]))
	socket := &webSocket{r: buffered.Reader, w: connection}
	cmd.Stdout = channel{socket, stdoutChannel}
	cmd.Stderr = channel{socket, stderrChannel}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	go func() {
		defer stdin.Close()
		for message := socket.receive(); len(message) > 0 && message[0] != closeChannel; message = socket.receive() {
			if message[0] == stdinChannel {
				_, _ = stdin.Write(message[1:])
			}
		}
	}()
	_ = cmd.Run()
	_, _ = io.WriteString(channel{socket, statusChannel}, `{"status":"Success"}`)
	_ = socket.send(closeOpcode, []byte{0x03, 0xe8})
	return nil
}

const (
	binaryOpcode, closeOpcode, pingOpcode, pongOpcode = 2, 8, 9, 10
	finalBit                                          = 0x80
)

type webSocket struct {
	r  *bufio.Reader
	mu sync.Mutex
	w  io.Writer
}

func (s *webSocket) send(opcode byte, data []byte) error {
	frame := []byte{finalBit | opcode, byte(len(data))}
	if len(data) > 125 {
		frame = binary.BigEndian.AppendUint64([]byte{frame[0], 127}, uint64(len(data)))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.w.Write(append(frame, data...))
	return err
}

// receive returns nil at the end.
func (s *webSocket) receive() (message []byte) {
	var err error
	take := func(n int) []byte {
		data := make([]byte, n)
		if err == nil {
			_, err = io.ReadFull(s.r, data)
		}
		return data
	}
	for {
		head := take(2)
		size := int(head[1] & 127)
		switch size {
		case 126:
			size = int(binary.BigEndian.Uint16(take(2)))
		case 127:
			size = int(binary.BigEndian.Uint64(take(8)))
		}
		mask, data := take(4), take(size)
		for i := range data {
			data[i] ^= mask[i%4]
		}
		switch opcode := head[0] & 15; {
		case err != nil, opcode == closeOpcode:
			return nil
		case opcode == pingOpcode:
			err = s.send(pongOpcode, data)
		case head[0]&finalBit != 0:
			return append(message, data...)
		default:
			message = append(message, data...)
		}
	}
}

type channel struct {
	socket *webSocket
	number byte
}

func (c channel) Write(data []byte) (int, error) {
	return len(data), c.socket.send(binaryOpcode, append([]byte{c.number}, data...))
}

// pathWith returns a PATH of only these programs, with shell as its sh.
func pathWith(t *testing.T, shell string, programs ...string) string {
	bin := t.TempDir()
	for _, name := range append(programs, "sh") {
		program := name
		if name == "sh" {
			program = shell
		}
		target, err := exec.LookPath(program)
		Need(t, program, err)
		NoError(t, os.Symlink(target, bin+"/"+name))
	}
	return bin
}

// The pod is as bare as the docs allow, with bash as sh: that is also how macOS is.
func TestKubectlConforms(t *testing.T) {
	t.Parallel()
	server := startAPI(t, pathWith(t, "bash", "cat", "dd", "grep", "ls", "mkdir", "mkfifo", "readlink", "rm", "sleep", "stat"))
	sandboxtest.Run(t, func(t *testing.T) sandbox.Sandbox {
		return open(t, "k8s://dev/web"+t.TempDir()+"?container=tools", sandbox.RemoteOptions{Env: server.env, Variables: []string{"PATH=/usr/bin:/bin"}})
	})
	Equal(t, server.execs.String(), "container=tools stdin=true tty= [sh -c]")
}

func TestPodWithoutStat(t *testing.T) {
	t.Parallel()
	server := startAPI(t, pathWith(t, "sh", "cat", "dd", "grep", "ls", "mkdir", "mkfifo", "rm", "sleep"))
	box := open(t, "k8s://dev/web"+t.TempDir(), sandbox.RemoteOptions{Env: server.env})
	NoError(t, os.WriteFile(box.Dir()+"/a *", []byte("12345"), 0o600))
	info, err := box.Stat(t.Context(), "a *")
	NoError(t, err)
	Equal(t, fmt.Sprint(info.Mode(), info.Size()), "-rw------- 5")
	Contains(t, server.execs.String(), "container=app ")
}

func TestKubectlSaysWhyItCannotStart(t *testing.T) {
	t.Parallel()
	server := startAPI(t, pathWith(t, "sh", "cat"))
	for address, want := range map[string]string{
		"k8s://dev/other/":               "NotFound",
		"k8s://dev/web/?context=missing": `context "missing" does not exist`,
		"k8s://dev/web/":                 "has no dd on its PATH",
	} {
		_, err := open(t, address, sandbox.RemoteOptions{Env: server.env}).Stat(t.Context(), ".")
		ErrorContains(t, err, "cannot start the sandbox "+address, want, "`kubectl exec --stdin --namespace=dev ")
	}
}

func TestNothingOutlivesTheOwnerInAPod(t *testing.T) {
	t.Parallel()
	sandboxtest.KillOwner(t, "k8s://dev/web"+t.TempDir(), t.TempDir(), startAPI(t, "/usr/bin:/bin").env)
}
