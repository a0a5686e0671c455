package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/pith/pith/internal/sandbox/guard"
)

// Open starts the sandbox that a value of pith's --sandbox flag names, and
// checks that it answers:
//
//	local                     this machine, under opts.Policy
//	docker:IMAGE              see [OpenContainer]
//	podman:IMAGE
//	ssh://host/path           see [NewRemote]
//	k8s://namespace/pod/path
//
// Of the policy, only Variables reach the last two. Ctx bounds only the start.
//
// On Linux, local uses bubblewrap, or else Landlock, and then tells opts.Notify what is
// lacking. On macOS it uses Seatbelt, which is untested. Both of those, and
// Policy.AllowedHosts, need a program that has called [RunHelper].
func Open(ctx context.Context, name string, opts Options) (box Owned, err error) {
	kind, image, _ := strings.Cut(name, ":")
	switch {
	case name == "local":
		box, err = openLocal(ctx, opts)
		if err != nil {
			return nil, fmt.Errorf("cannot start the local sandbox: %w", err)
		}
		return box, nil
	case kind == "docker" || kind == "podman":
		box, err = OpenContainer(ctx, kind, image, opts)
	case kind == "ssh" || kind == "k8s":
		box, err = openRemote(name, opts)
	default:
		err = fmt.Errorf("there is no sandbox %q; use local, docker:IMAGE, podman:IMAGE, ssh://host/path or k8s://namespace/pod/path", name)
	}
	if err != nil {
		return nil, err
	}
	if _, err := box.Stat(ctx, "."); err != nil {
		return nil, errors.Join(err, box.Close())
	}
	return box, nil
}

func openRemote(address string, opts Options) (Owned, error) {
	if opts.Env == nil {
		opts.Env = os.Environ()
	}
	p := opts.Policy
	if p.ReadOnly {
		return nil, errors.New("a remote sandbox cannot be made read-only")
	}
	box, err := NewRemote(address, RemoteOptions{
		Shell:         opts.Shell,
		CommandPrefix: opts.CommandPrefix,
		Env:           opts.Env,
		Variables:     guard.Passed(opts.Env, p.Variables),
		Notify:        opts.Notify,
	})
	if err == nil && opts.Notify != nil && len(slices.Concat(p.Denied, p.AllowedHosts)) > 0 {
		opts.Notify("sandbox.denied and sandbox.allowedHosts do not apply in " + box.Description() +
			": commands have all the rights of the account there.")
	}
	return box, err
}
