//go:build linux

package link_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// sshServer is a real sshd on loopback, which the configuration in env calls "box".
type sshServer struct {
	home string
	port int
	env  []string

	mu          sync.Mutex
	connections []*os.File
}

// startSSH accepts the connections itself, as inetd does, and so can count and cut them.
func startSSH(t testing.TB) *sshServer {
	t.Helper()
	Need(t, "ssh", errNoSSH)
	sshd, err := exec.LookPath("/usr/sbin/sshd")
	Need(t, "sshd", err)
	if os.Getuid() == 0 {
		_, err := os.Stat("/run/sshd")
		Need(t, "sshd's folder", err)
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	NoError(t, err)
	dir := t.TempDir()
	s := &sshServer{home: t.TempDir(), port: listener.Addr().(*net.TCPAddr).Port}
	s.env = []string{"PATH=" + os.Getenv("PATH"), "TEST_SSH_CONFIG=" + dir + "/config", "PROVIDER_KEY=secret"}
	for _, key := range []string{"host", "user"} {
		NoError(t, exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", dir+"/"+key).Run())
	}
	for name, text := range map[string]string{
		"known": "box " + ReadFile(t, dir+"/host.pub"),
		"config": fmt.Sprintf(`Host stranger
			HostKeyAlias stranger
			Host box stranger
			Port %d
			Host *
			HostName 127.0.0.1
			HostKeyAlias box
			UserKnownHostsFile %s/known
			GlobalKnownHostsFile none
			IdentityFile %[2]s/user
			IdentitiesOnly yes
			KexAlgorithms curve25519-sha256
			RequestTTY force
			RemoteCommand tmux attach
			`, s.port, dir),
		"server": fmt.Sprintf(`HostKey %s/host
			AuthorizedKeysFile %[1]s/user.pub
			StrictModes no
			PasswordAuthentication no
			KbdInteractiveAuthentication no
			PermitUserRC no
			SetEnv HOME=%s TMPDIR=%[2]s
			`, dir, s.home),
	} {
		NoError(t, os.WriteFile(dir+"/"+name, []byte(text), 0o600))
	}
	NoError(t, os.WriteFile(s.home+"/.bashrc", []byte("printf 'Welcome, with no line break'; echo noise >&2"), 0o600))
	var servers sync.WaitGroup
	servers.Go(func() {
		for {
			connection, err := listener.AcceptTCP()
			if err != nil {
				return
			}
			_ = connection.SetNoDelay(false) // Whether to delay is left to sshd.
			socket, err := connection.File()
			_ = connection.Close()
			if err != nil {
				t.Error(err)
				return
			}
			server := exec.Command(sshd, "-i", "-E", os.DevNull, "-f", dir+"/server")
			server.Env = []string{}
			server.Stdin = socket
			server.Stdout = socket
			if err := server.Start(); err != nil {
				t.Error(err)
			}
			s.mu.Lock()
			s.connections = append(s.connections, socket)
			s.mu.Unlock()
			servers.Go(func() { _ = server.Wait(); shutDown(socket) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		s.cut()
		servers.Wait()
	})
	return s
}

// cut breaks every connection, and returns how many there have been.
func (s *sshServer) cut() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, socket := range s.connections {
		shutDown(socket)
	}
	return len(s.connections)
}

func shutDown(socket *os.File) {
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = syscall.Shutdown(int(fd), syscall.SHUT_RDWR) })
	}
}
