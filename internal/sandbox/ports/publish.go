package ports

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"runtime"
	"sync"
	"time"

	"github.com/pith/pith/internal/sandbox/egress"
)

const (
	// dialTimeout leaves room for a login over ssh.
	dialTimeout = 30 * time.Second
	// acceptPause is the wait after an error that may pass, such as a lack of descriptors.
	acceptPause = 100 * time.Millisecond
)

// ErrTaken is matched by the error for a port of this machine that another program has.
var ErrTaken = errors.New("another program on this machine has it")

// Dial makes the connection in the sandbox for one that has arrived. It may be called concurrently.
type Dial func(ctx context.Context) (net.Conn, error)

// Published is a port of this machine's loopback that leads into a sandbox.
type Published struct {
	listeners []net.Listener
	cancel    context.CancelFunc
	tasks     sync.WaitGroup
}

// Publish listens on a port of both loopback addresses, since "localhost" may mean either. It passes
// each connection on as bytes. Failed hears why one could not be, and may be called concurrently.
func Publish(port int, dial Dial, failed func(error)) (*Published, error) {
	listeners, err := listen(port)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	p := &Published{listeners: listeners, cancel: cancel}
	for _, listener := range listeners {
		p.tasks.Go(func() { p.accept(ctx, listener, dial, failed) })
	}
	return p, nil
}

// Close frees the port, and ends the connections that it carries.
func (p *Published) Close() {
	p.cancel()
	closeAll(p.listeners)
	p.tasks.Wait()
}

// IsFree reports whether a port could be published now.
func IsFree(port int) bool {
	listeners, err := listen(port)
	closeAll(listeners)
	return err == nil
}

func closeAll(listeners []net.Listener) {
	for _, listener := range listeners {
		_ = listener.Close() // Nothing is lost with a listener.
	}
}

// listen refuses a port that is taken on either address. The sandbox would otherwise get connections that are meant for its owner.
func listen(port int) (listeners []net.Listener, err error) {
	for _, host := range []string{LoopbackV4, LoopbackV6} {
		if host == LoopbackV6 && !hasLoopbackV6() {
			break
		}
		listener, err := listenAt(Address(host, port))
		if err != nil {
			closeAll(listeners)
			return nil, err
		}
		listeners = append(listeners, listener)
	}
	return listeners, nil
}

func listenAt(address string) (net.Listener, error) {
	// Only Linux refuses one address of a port that a server holds on all addresses.
	if runtime.GOOS != "linux" {
		if conn, err := net.DialTimeout("tcp", address, acceptPause); err == nil {
			_ = conn.Close()
			return nil, ErrTaken
		}
	}
	listener, err := net.Listen("tcp", address)
	switch {
	case errors.Is(err, errAddressInUse):
		return nil, ErrTaken
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("this machine keeps it for its administrator (%w)", fs.ErrPermission)
	}
	return listener, err
}

func hasLoopbackV6() bool {
	listener, err := net.Listen("tcp", Address(LoopbackV6, 0))
	return err == nil && listener.Close() == nil
}

func (p *Published) accept(ctx context.Context, listener net.Listener, dial Dial, failed func(error)) {
	for ctx.Err() == nil {
		near, err := listener.Accept()
		if err != nil {
			select {
			case <-ctx.Done():
			case <-time.After(acceptPause):
			}
			continue
		}
		p.tasks.Go(func() {
			if err := carry(ctx, near, dial); err != nil && ctx.Err() == nil {
				failed(err)
			}
		})
	}
}

// carry returns when both sides have finished sending, or ctx has ended.
func carry(ctx context.Context, near net.Conn, dial Dial) error {
	defer near.Close()
	dialing, cancel := context.WithTimeout(ctx, dialTimeout)
	far, err := dial(dialing)
	cancel()
	if err != nil {
		return err
	}
	defer far.Close()
	stop := context.AfterFunc(ctx, func() {
		_ = near.Close()
		_ = far.Close()
	})
	defer stop()
	var sending sync.WaitGroup
	sending.Go(func() { egress.CopyAndClose(far, near) })
	egress.CopyAndClose(near, far)
	sending.Wait()
	return nil
}
