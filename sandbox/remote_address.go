package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/pith/pith/internal/base/words"
	"github.com/pith/pith/sandbox/internal/link"
)

// RemoteOptions configure [NewRemote].
type RemoteOptions struct {
	// Shell runs scripts at the far end; "" is bash, or sh where there is no bash.
	Shell string
	// CommandPrefix is put before every script, on a line of its own.
	CommandPrefix string
	// Env holds the variables of ssh or kubectl on this machine; nil is this
	// process's. Commands do not get them.
	Env []string
	// Variables holds "NAME=value" pairs laid over the far end's variables.
	Variables []string
	// Notify, if set, hears of a link that cannot be opened, or is reopened. It
	// must not call the sandbox.
	Notify func(text string)
}

// NewRemote returns a sandbox on another machine, which needs only a POSIX shell
// and its utilities. The address has one of these forms, where the path is the
// working directory:
//
//	ssh://[user@]host[:port]/path
//	k8s://namespace/pod/path[?container=NAME&context=NAME]
//
// The first call connects, through the ssh or kubectl on PATH with its own
// configuration. If the connection drops, all that ran through it ends, and the
// next call connects again. No [Policy] applies there.
func NewRemote(address string, options RemoteOptions) (Owned, error) {
	route, err := parseAddress(address)
	if err != nil {
		return nil, fmt.Errorf("the sandbox's address %w; write it as ssh://[user@]host[:port]/path or k8s://namespace/pod/path", err)
	}
	if err := findClient(route.program, address); err != nil {
		return nil, err
	}
	route.dir = path.Clean(route.dir)
	route.description = address
	return newRemote(route, options), nil
}

func fixed(args ...string) func(context.Context) ([]string, error) {
	return func(context.Context) ([]string, error) { return args, nil }
}

// parseAddress returns errors that continue "the address", and never quote a password.
func parseAddress(address string) (r route, err error) {
	u, err := url.Parse(address)
	if err != nil {
		return r, fmt.Errorf("is no URL: %w", errors.Unwrap(err))
	}
	switch u.Scheme {
	case "ssh":
		r, err = sshRoute(u)
	case "k8s":
		r, err = podRoute(u)
	default:
		err = fmt.Errorf("has the unknown kind %q", u.Scheme)
	}
	switch {
	case err != nil:
	case u.Fragment != "":
		err = errors.New("holds a #, which in a path must be %23")
	case r.dir == "":
		err = errors.New("names no working directory")
	case r.dir == "/~" || strings.HasPrefix(r.dir, "/~/"):
		err = errors.New("needs the working directory's whole path, without ~")
	case strings.Contains(r.dir, "\x00"):
		err = errors.New("holds a NUL byte")
	}
	return r, err
}

func sshRoute(u *url.URL) (route, error) {
	var destination []string
	if _, set := u.User.Password(); set {
		return route{}, errors.New("holds a password, and pith needs a key or an agent")
	}
	if u.RawQuery != "" {
		return route{}, errors.New("holds a ?, which in a path must be %3F")
	}
	if user := u.User.Username(); user != "" {
		if !isPlainName(user) {
			return route{}, fmt.Errorf("has the invalid user %q", user)
		}
		destination = append(destination, "-l", user)
	}
	if u.Port() != "" {
		destination = append(destination, "-p", u.Port())
	}
	if !isPlainName(u.Hostname()) {
		return route{}, fmt.Errorf("has the invalid host %q", u.Hostname())
	}
	destination = append(destination, u.Hostname())
	// The options undo what a configuration for working by hand may set.
	args := append([]string{"-T", "-o", "RemoteCommand=none"}, destination...)
	return route{
		dir:     u.Path,
		program: "ssh",
		args:    fixed(append(args, "exec sh -c "+words.Quote(link.Boot))...),
		remedy:  "check that `ssh " + strings.Join(destination, " ") + "` logs in without a question, and has that folder",
	}, nil
}

func podRoute(u *url.URL) (route, error) {
	pod, dir, found := strings.Cut(strings.TrimPrefix(u.Path, "/"), "/")
	if found {
		dir = "/" + dir
	}
	if u.User != nil || !isPlainName(u.Host) || !isPlainName(pod) {
		return route{}, errors.New("needs a namespace and a pod")
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return route{}, fmt.Errorf("has invalid options: %w", err)
	}
	args := []string{"exec", "--stdin", "--namespace=" + u.Host}
	for _, option := range []string{"context", "container"} {
		if query.Has(option) {
			args = append(args, "--"+option+"="+query.Get(option))
			query.Del(option)
		}
	}
	for option := range query {
		return route{}, fmt.Errorf("has the option %q, and only container and context exist", option)
	}
	forward := slices.DeleteFunc(slices.Clone(args[2:]), func(arg string) bool { return strings.HasPrefix(arg, "--container=") })
	args = append(args, pod, "--", "sh")
	return route{
		dir:     dir,
		program: "kubectl",
		args:    fixed(append(args, "-c", link.Boot)...),
		remedy:  "check that `kubectl " + strings.Join(args, " ") + "` gives a shell that has that folder",
		noPorts: fmt.Errorf("pith does not publish a pod's ports; run `kubectl port-forward %s %s PORT` beside it", strings.Join(forward, " "), pod),
	}, nil
}

// isPlainName keeps a name from being an option, or shell syntax in a ProxyCommand.
func isPlainName(name string) bool {
	return name != "" && name[0] != '-' && !strings.ContainsFunc(name, func(r rune) bool {
		return r <= ' ' || strings.ContainsRune("'\"`$;&|<>(){}*?!", r)
	})
}
