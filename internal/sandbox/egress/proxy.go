// Package egress is the HTTP proxy through which a sandbox with no network
// reaches the hosts that it is allowed.
package egress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"strings"
	"sync"
	"time"

	"code.dny.dev/ssrf"
)

// connectTimeout bounds the lookup of a name, and each attempt to connect.
const connectTimeout = 15 * time.Second

// Network is the proxy's way out. The zero value is the machine's own.
type Network struct {
	Lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)
	Dial   func(ctx context.Context, network, address string) (net.Conn, error)
}

// Proxy serves plain HTTP requests and CONNECT.
type Proxy struct {
	Hosts Hosts
	// Open allows every public address. Granted hosts are allowed whatever their address, and Denied ones never.
	Open            bool
	Granted, Denied Hosts
	// Setting is where the user can allow more; "" for sandbox.allowedHosts.
	Setting string
	// Observe, if set, hears of each request. Host has its port unless that is 80 or 443.
	Observe func(host, method string, allowed bool)
	Network
	// Refused hears why a request was refused, before the client does.
	Refused func(reason string)
}

// Serve answers on listener until stop is called, which also ends every connection.
func (p *Proxy) Serve(listener net.Listener) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	quiet := log.New(io.Discard, "", 0)
	transport := &http.Transport{DisableCompression: true, DialContext: p.connect}
	forward := &httputil.ReverseProxy{
		Rewrite:       func(r *httputil.ProxyRequest) { r.Out.Host = "" },
		Transport:     transport,
		FlushInterval: -1,
		ErrorLog:      quiet,
		ErrorHandler:  p.fail,
	}
	forward.ModifyResponse = func(resp *http.Response) error {
		p.observe(resp.Request, true)
		return nil
	}
	server := &http.Server{
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: connectTimeout,
		ErrorLog:          quiet,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.Method == http.MethodConnect:
				p.tunnel(ctx, w, r)
			case r.URL.Scheme == "http" || r.URL.Scheme == "https":
				forward.ServeHTTP(w, r)
			default:
				http.Error(w, "this is the proxy of pith's sandbox; ask it for a whole http:// URL", http.StatusBadRequest)
			}
		}),
	}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) }) // It ends when it is closed.
	return func() {
		cancel()
		_ = server.Close()
		serving.Wait()
		transport.CloseIdleConnections()
	}
}

type refusedError string

func (r refusedError) Error() string { return string(r) }

func (p *Proxy) observe(r *http.Request, allowed bool) {
	if p.Observe != nil {
		p.Observe(strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(r.URL.Host), ":443"), ":80"), r.Method, allowed)
	}
}

func (p *Proxy) remedy(entry any) string {
	return fmt.Sprintf("The user can add %s to %s", entry, cmp.Or(p.Setting, "the setting sandbox.allowedHosts"))
}

func (p *Proxy) fail(w http.ResponseWriter, r *http.Request, err error) {
	refused, ok := errors.AsType[refusedError](err)
	p.observe(r, !ok)
	if ok {
		p.Refused(refused.Error())
		http.Error(w, refused.Error(), http.StatusForbidden)
		return
	}
	http.Error(w, "the sandbox's proxy cannot reach the host: "+err.Error(), http.StatusBadGateway)
}

// connect looks a name up only if it is allowed, and only once: the address that
// was checked is the one that is dialed.
func (p *Proxy) connect(ctx context.Context, _, target string) (net.Conn, error) {
	name, digits, _ := net.SplitHostPort(target)
	host := canonical(name)
	port, ok := parsePort(digits)
	if host == "" || !ok {
		return nil, refusedError(fmt.Sprintf("the sandbox refuses %.100q: it is no host and port", target))
	}
	entry := host
	if port != 80 && port != 443 {
		entry = net.JoinHostPort(host, digits)
	}
	granted := p.Granted.allow(host, port)
	if p.Denied.deny(host, port) {
		return nil, refusedError("the sandbox refuses " + entry + ": it is a denied host")
	}
	if !p.Open && !granted && !p.Hosts.allow(host, port) {
		return nil, refusedError("the sandbox refuses " + entry + ": it is not an allowed host. " + p.remedy("it"))
	}
	addresses, err := p.lookup(ctx, host)
	if err != nil {
		return nil, err
	}
	var refusal error
	for _, address := range addresses {
		to := netip.AddrPortFrom(address.Unmap(), port)
		if denial := p.check(entry, to, granted); denial != nil {
			refusal = denial
			continue
		}
		var conn net.Conn
		conn, err = p.dial(ctx, to)
		if err == nil {
			return conn, nil
		}
	}
	return nil, cmp.Or(err, refusal, errors.New(host+" has no address"))
}

func (p *Proxy) check(entry string, to netip.AddrPort, granted bool) error {
	switch {
	case p.Denied.deny(to.Addr().String(), to.Port()) && !granted:
		return refusedError("the sandbox refuses " + entry + ": its address is denied")
	case to.Addr().IsLinkLocalUnicast():
		return refusedError(fmt.Sprintf("the sandbox refuses %s: %s is link-local, where clouds hand out credentials. No setting allows it", entry, to.Addr()))
	case granted || p.Hosts.list(to) || ssrf.New(ssrf.WithAnyNetwork(), ssrf.WithAnyPort()).Safe("tcp", to.String(), nil) == nil:
		return nil
	}
	return refusedError(fmt.Sprintf("the sandbox refuses %s: its address is not public. %s", entry, p.remedy(to)))
}

func (n Network) lookup(ctx context.Context, host string) ([]netip.Addr, error) {
	if address, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{address}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	if n.Lookup == nil {
		return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	}
	return n.Lookup(ctx, "ip", host)
}

func (n Network) dial(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	if n.Dial == nil {
		return new(net.Dialer).DialContext(ctx, "tcp", to.String())
	}
	return n.Dial(ctx, "tcp", to.String())
}

// tunnel takes the proxy's context: the request's ends when the client has only finished sending.
func (p *Proxy) tunnel(ctx context.Context, w http.ResponseWriter, r *http.Request) {
	far, err := p.connect(ctx, "tcp", r.Host)
	if err != nil {
		p.fail(w, r, err)
		return
	}
	defer far.Close()
	p.observe(r, true)
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer near.Close()
	stop := context.AfterFunc(ctx, func() {
		_ = near.Close()
		_ = far.Close()
	})
	defer stop()
	if _, err := io.WriteString(near, "HTTP/1.1 200 Connection established\r\n\r\n"); err != nil {
		return
	}
	var sending sync.WaitGroup
	sending.Go(func() { CopyAndClose(far, buffered) })
	CopyAndClose(near, far)
	sending.Wait()
}

// CopyAndClose copies until from ends, and then closes the writing half of to. After an error, it closes all of to.
func CopyAndClose(to net.Conn, from io.Reader) {
	_, err := io.Copy(to, from)
	half, ok := to.(interface{ CloseWrite() error })
	if !ok || err != nil || half.CloseWrite() != nil {
		_ = to.Close()
	}
}
