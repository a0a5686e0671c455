package egress

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// rig is a proxy whose names are made up, and whose every connection leads to one test server.
type rig struct {
	address string
	stop    func()
	mu      sync.Mutex
	log     []string
}

func (r *rig) note(what string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.log = append(r.log, what)
}

func newRig(t *testing.T, allowed ...string) *rig {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/away" {
			http.Redirect(w, r, "http://other.test/", http.StatusFound)
		}
		_, _ = fmt.Fprint(w, "host=", r.Host, " secret=", r.Header.Get("Proxy-Authorization"), ".")
	}))
	t.Cleanup(server.Close)
	hosts, err := ParseHosts(allowed)
	NoError(t, err)
	r := &rig{}
	proxy := Proxy{Hosts: hosts, Refused: r.note, Network: Network{
		Lookup: func(_ context.Context, _, host string) (addresses []netip.Addr, _ error) {
			r.note("lookup " + host)
			list, ok := map[string]string{
				"loop.test": "127.0.0.1", "mapped.test": "::ffff:127.0.0.1", "six.test": "::1", "lan.test": "10.0.0.5", "zero.test": "0.0.0.0",
				"link.test": "169.254.1.1", "unique.test": "fd00::1", "carrier.test": "100.64.0.1", "mixed.test": "10.0.0.5 11.0.0.2",
			}[host]
			if !ok {
				list = "11.0.0.1"
			}
			for address := range strings.FieldsSeq(list) {
				addresses = append(addresses, netip.MustParseAddr(address))
			}
			return addresses, nil
		},
		Dial: func(_ context.Context, _, address string) (net.Conn, error) {
			r.note("dial " + address)
			return net.Dial("tcp", server.Listener.Addr().String())
		},
	}}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	NoError(t, err)
	r.address, r.stop = listener.Addr().String(), proxy.Serve(listener)
	t.Cleanup(r.stop)
	return r
}

// ask sends a request, and returns the answer and what the proxy did.
func (r *rig) ask(t *testing.T, request string) (answer, log string) {
	conn, err := net.Dial("tcp", r.address)
	NoError(t, err)
	defer conn.Close()
	_, err = io.WriteString(conn, request)
	NoError(t, err)
	text, _ := io.ReadAll(conn) // A refusal may leave the request unread, which ends in a reset.
	r.mu.Lock()
	defer r.mu.Unlock()
	log, r.log = strings.Join(r.log, "; "), nil
	return string(text), log
}

func get(url string) string {
	return "GET " + url + " HTTP/1.1\r\nHost: other.test\r\nProxy-Authorization: hush\r\nConnection: close\r\n\r\n"
}

func connect(target string) string {
	return "CONNECT " + target + " HTTP/1.0\r\n\r\nGET / HTTP/1.0\r\nHost: inside\r\n\r\n"
}

func TestWhatIsReached(t *testing.T) {
	for _, c := range []struct{ allowed, target, want string }{
		{"a.test", "a.test:80", "lookup a.test; dial 11.0.0.1:80"},
		{"A.test.", "a.TEST.:443", "lookup a.test; dial 11.0.0.1:443"},
		{"*.a.test", "x.y.a.test:80", "lookup x.y.a.test; dial 11.0.0.1:80"},
		{"a.test:8080", "a.test:8080", "lookup a.test; dial 11.0.0.1:8080"},
		{"*", "mixed.test:80", "lookup mixed.test; dial 11.0.0.2:80"},
		{"10.0.0.5:8080", "10.0.0.5:8080", "dial 10.0.0.5:8080"},
		{"[fd00::1]:81", "[fd00::1]:81", "dial [fd00::1]:81"},
		{"lan.test 10.0.0.5", "lan.test:80", "lookup lan.test; dial 10.0.0.5:80"},
	} {
		r := newRig(t, strings.Fields(c.allowed)...)
		answer, log := r.ask(t, get("http://"+c.target+"/"))
		Contains(t, answer, "200 OK", "host="+c.target+" secret=.")
		Equal(t, log, c.want)
		answer, log = r.ask(t, connect(c.target))
		Contains(t, answer, "200 Connection established", "host=inside")
		Equal(t, log, c.want)
	}
}

func TestWhatIsRefused(t *testing.T) {
	for _, c := range []struct{ allowed, targets, want string }{
		{"", "a.test:80", "not an allowed host"},
		{"a.test", "xa.test:80 x.a.test:80 a.test.other.test:80 a.test:22 11.0.0.1:80", "not an allowed host"},
		{"*.a.test", "a.test:80 xa.test:80", "not an allowed host"},
		{"a.test:8080", "a.test:80", "not an allowed host"},
		{"*.a.test", "other.test%25.a.test:80 .a.test:80 x.a.test:0", "no host and port"},
		{"* 127.0.0.1:81", "loop.test:80 mapped.test:80 six.test:80 lan.test:80 zero.test:80 unique.test:80 carrier.test:80 127.0.0.1:80 [::ffff:10.0.0.5]:80", "not public"},
		{"link.test 169.254.1.1", "link.test:80 169.254.1.1:80", "link-local"},
	} {
		r := newRig(t, strings.Fields(c.allowed)...)
		for target := range strings.FieldsSeq(c.targets) {
			for _, request := range []string{get("http://" + target + "/"), connect(target)} {
				answer, log := r.ask(t, request)
				Contains(t, answer, "403 Forbidden", c.want)
				Contains(t, log, c.want)
				Lacks(t, log, "dial ")
				if c.want == "not an allowed host" {
					Lacks(t, log, "lookup ") // A name can carry data out.
				}
			}
		}
	}
}

func TestOddRequestsGoNowhere(t *testing.T) {
	r := newRig(t, "*.a.test")
	for _, request := range []string{get("/"), get("ftp://x.a.test/"), connect("other.test\x00.a.test:80"), connect("x.a.test"), get("http://x.a.test@other.test/")} {
		answer, log := r.ask(t, request)
		Contains(t, answer, " 40")
		Lacks(t, log, "lookup ", "dial ")
	}
	answer, log := r.ask(t, get("http://x.a.test/away"))
	Contains(t, answer, "302 Found")
	Lacks(t, log, "other.test")
}

func TestStopEndsTunnels(t *testing.T) {
	r := newRig(t, "a.test")
	conn, err := net.Dial("tcp", r.address)
	NoError(t, err)
	defer conn.Close()
	_, err = io.WriteString(conn, "CONNECT a.test:443 HTTP/1.0\r\n\r\n")
	NoError(t, err)
	reader := bufio.NewReader(conn)
	line, err := reader.ReadString('\n')
	NoError(t, err)
	Contains(t, line, "200")
	r.stop()
	_, err = io.ReadAll(reader)
	NoError(t, err)
}

func TestBadEntries(t *testing.T) {
	for _, entry := range []string{"", "https://a.test", "a.test/path", "a.*.test", "*a.test", "*.", "a.test:0", "a.test:http", "a b", "a\x00.test", "10.0.0.0/8"} {
		_, err := ParseHosts([]string{entry})
		ErrorContains(t, err, "sandbox.allowedHosts")
	}
}
