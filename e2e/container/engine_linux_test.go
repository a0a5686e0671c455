package container

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/internal/testkit/sandboxtest"
	"github.com/pith/pith/sandbox"
)

const (
	// testUser stands in for root, since podman must be rootless.
	testUser = "pith-test"
	image    = "localhost/pith-test:busybox"
)

// pith is the program, built as users build it.
var pith = os.Getenv("PITH_TEST_BINARY")

// engine is a podman with storage of its own, which also serves the docker client.
var engine struct {
	once    sync.Once
	dir     string
	env     []string
	service *exec.Cmd
	err     error
}

func TestMain(m *testing.M) {
	sandboxtest.ServeAsOwner(func(program string) (sandbox.Owned, error) {
		return sandbox.OpenContainer(context.Background(), program, image, sandbox.Options{})
	})
	if pith == "" {
		err := runAgain()
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			os.Exit(exit.ExitCode())
		} else if err == nil {
			return
		}
		engine.once.Do(func() { engine.err = err })
	}
	m.Run()
	if err := stopEngine(); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

// runAgain runs these tests beside pith and docker. Root runs them as another user, with copies that it can read.
func runAgain() error {
	var as *syscall.Credential
	if os.Getuid() == 0 {
		account, err := user.Lookup(testUser)
		if err != nil {
			return err
		}
		uid, _ := strconv.Atoi(account.Uid)
		gid, _ := strconv.Atoi(account.Gid)
		as = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	dir, err := os.MkdirTemp("/tmp", "pith-test-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // The tests' result matters more.
	docker, err := exec.LookPath("docker")
	if err != nil {
		return err
	}
	for name, source := range map[string]string{"test": "/proc/self/exe", "docker": docker} {
		program, err := os.ReadFile(source)
		if err := errors.Join(err, os.Chmod(dir, 0o755), os.WriteFile(dir+"/"+name, program, 0o755)); err != nil {
			return err
		}
	}
	build := exec.Command("go", "build", "-o", dir+"/pith", "../../cmd/pith")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("cannot build pith: %s", output)
	}
	cmd := exec.Command(dir+"/test", slices.DeleteFunc(os.Args[1:], func(arg string) bool { return strings.HasPrefix(arg, "-test.testlogfile") })...)
	cmd.Dir = dir
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	cmd.Env = []string{"PATH=" + dir + ":/usr/local/bin:/usr/bin:/bin", "CI=" + os.Getenv("CI"), "PITH_TEST_BINARY=" + dir + "/pith"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: as}
	return cmd.Run()
}

// needEngine returns the variables that lead both clients to the engine.
func needEngine(t testing.TB) []string {
	t.Helper()
	engine.once.Do(func() { engine.err = startEngine() })
	Need(t, "rootless podman, runc, docker and a static busybox", engine.err)
	sandboxtest.Eventually(t, "podman serves", func() bool {
		connection, err := net.Dial("unix", engine.dir+"/socket")
		return err == nil && connection.Close() == nil
	})
	return slices.Clip(engine.env)
}

func startEngine() error {
	for _, program := range []string{"podman", "runc", "docker", "busybox"} {
		if _, err := exec.LookPath(program); err != nil {
			return err
		}
	}
	dir, err := os.MkdirTemp("", "pith-")
	if err != nil {
		return err
	}
	engine.dir = dir
	engine.env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + dir + "/home", "XDG_DATA_HOME=" + dir + "/home", "XDG_RUNTIME_DIR=" + dir + "/run", "DOCKER_HOST=unix://" + dir + "/socket",
		"CONTAINERS_CONF=" + dir + "/containers.conf", "CONTAINERS_STORAGE_CONF=" + dir + "/storage.conf",
	}
	// The links let a test use this machine's programs, by making /usr readable.
	if _, err := command("sh", "-ec", `
		mkdir -m 700 home run
		printf '[containers]\nnetns="host"\n[engine]\nruntime="runc"\nevents_logger="file"\ncgroup_manager="cgroupfs"\nlock_type="file"\n' >containers.conf
		printf '[storage]\ndriver="vfs"\ngraphroot="%s/storage"\nrunroot="%s/run/storage"\n' "$PWD" "$PWD" >storage.conf
		mkdir -p image/bin image/etc image/tmp
		cp "$(command -v busybox)" image/bin
		for name in $(busybox --list); do [ "$name" = busybox ] || ln -s busybox "image/bin/$name"; done
		ln -s usr/lib usr/lib64 image
		tar -C image --owner=0 --group=0 -c . | podman import -q --change 'ENTRYPOINT ["/bin/false"]' --change 'USER 1234' - `+image); err != nil {
		return err
	}
	engine.service = exec.Command("podman", "system", "service", "--time=600", "unix://"+dir+"/socket")
	engine.service.Env = engine.env
	return engine.service.Start()
}

func command(program string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = engine.dir, engine.env
	output, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", program, err, output)
	}
	return string(output), err
}

func stopEngine() error {
	if engine.dir == "" {
		return nil
	}
	if engine.service != nil && engine.service.Process != nil {
		_ = engine.service.Process.Signal(syscall.SIGTERM)
		_ = engine.service.Wait()
	}
	// The last step ends the process that holds podman's user namespace.
	_, err := command("sh", "-c", "podman rm --all --force --time 0; podman rmi --all; podman system migrate")
	return errors.Join(err, os.RemoveAll(engine.dir))
}

// containerIn names the container, running or not, that has dir as its project.
func containerIn(t *testing.T, dir string) string {
	t.Helper()
	list, err := command("podman", "ps", "--all", "--no-trunc", "--format={{.Names}} {{.Mounts}}")
	NoError(t, err)
	for line := range strings.Lines(list) {
		if name, mounts, _ := strings.Cut(line, " "); strings.Contains(mounts, dir) {
			return name
		}
	}
	return ""
}
