package web

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
	"github.com/pith/pith/tool"
)

// internet opens no socket. A name stands for the addresses that it is given, each time for the next.
type internet struct {
	names   map[string][]string
	serve   http.HandlerFunc
	dialled []string
}

func (n *internet) network() Network {
	return Network{
		Lookup: func(_ context.Context, _, host string) (addresses []netip.Addr, _ error) {
			for text := range strings.FieldsSeq(n.names[host][0]) {
				addresses = append(addresses, netip.MustParseAddr(text))
			}
			n.names[host] = append(n.names[host][1:], n.names[host][0])
			return addresses, nil
		},
		Dial: func(_ context.Context, _, address string) (net.Conn, error) {
			n.dialled = append(n.dialled, address)
			near, far := net.Pipe()
			go func() {
				defer far.Close()
				if req, err := http.ReadRequest(bufio.NewReader(far)); err == nil {
					recorder := httptest.NewRecorder()
					n.serve(recorder, req)
					_ = recorder.Result().Write(far)
				}
			}()
			return near, nil
		},
	}
}

func run(t *testing.T, used tool.Tool, arguments string) string {
	result, err := used.Run(t.Context(), tool.Call{Arguments: []byte(arguments)})
	if err != nil {
		return "error: " + err.Error()
	}
	return result.Content.Text()
}

func (n *internet) fetch(t *testing.T, address string) string {
	return run(t, Fetch(n.network()), `{"url":`+JSON(address)+`}`)
}

const public = "203.0.113.7"

func TestOnlyPublicAddressesAreDialled(t *testing.T) {
	n := &internet{names: map[string][]string{"none.test": {""}}, serve: func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, "from "+r.Host) }}
	for address := range strings.FieldsSeq(`127.0.0.1 0.1.2.3 10.0.0.1 172.31.0.1 192.168.1.1 169.254.1.1 100.64.0.1 198.19.0.1 192.0.0.8 224.0.0.1 240.0.0.1 255.255.255.255
		::1 :: fd00::1 fec0::1 fe80::1 ff02::1 ::ffff:10.0.0.1 64:ff9b::7f00:1 ::8.8.8.8 64:ff9b:1::1 2002:7f00:1:: 2001::1`) {
		n.names["a.test"] = []string{public + " " + address}
		Contains(t, n.fetch(t, "http://a.test"), "error: a.test is refused")
		Contains(t, n.fetch(t, "http://"+net.JoinHostPort(address, "80")), "is refused")
	}
	Contains(t, n.fetch(t, "http://none.test"), "has no address")
	Contains(t, n.fetch(t, "file:///a"), "error: only an address")
	Equal(t, len(n.dialled), 0)
	for _, address := range []string{public, "2001:db8::1", "64:ff9b::cb00:7107"} {
		n.names["a.test"] = []string{address}
		Equal(t, n.fetch(t, "http://a.test:81"), "from a.test:81")
		Equal(t, n.dialled[len(n.dialled)-1], net.JoinHostPort(address, "81"))
	}
}

func TestEachRedirectIsChecked(t *testing.T) {
	n := &internet{names: map[string][]string{"a.test": {public}, "rebinds.test": {public, "10.0.0.1"}}, serve: func(w http.ResponseWriter, r *http.Request) {
		if to := r.FormValue("to"); to != "" {
			http.Redirect(w, r, strings.Replace(to, "again", r.URL.String(), 1), http.StatusFound)
		} else {
			_, _ = io.WriteString(w, "arrived")
		}
	}}
	for address, want := range map[string]string{
		"a.test?to=/b": "arrived", "a.test?to=http://b.test/": "another host, which you can fetch next: http://b.test/", "a.test?to=ftp://a.test/": "error: only an address",
		"a.test/?to=again": "redirects too often", "rebinds.test?to=/b": "is refused",
	} {
		Contains(t, n.fetch(t, "http://"+address), want)
	}
	Lacks(t, fmt.Sprint(n.dialled), "10.0.0.1")
}

func TestTheCapCountsDecompressedBytes(t *testing.T) {
	n := &internet{names: map[string][]string{"a.test": {public}}, serve: func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		w.Header().Set("Content-Type", "text/plain; charset=iso-8859-1")
		packer := gzip.NewWriter(w)
		_, _ = packer.Write(bytes.Repeat([]byte("caf\xe9 "+strings.Repeat("x", 94)+"\n"), 100_000))
		_ = packer.Close()
	}}
	fetch := Fetch(n.network())
	Contains(t, run(t, fetch, `{"url":"http://a.test"}`), "café ", "There is more: use offset=29")
	Contains(t, run(t, fetch, `{"url":"http://a.test","offset":200000}`), "past the limit of 200 KB")
	Equal(t, len(n.dialled), 1)
}

func TestMarkdown(t *testing.T) {
	base, _ := url.Parse("https://a.test/docs/")
	const page = `<title>T</title><style>a{}</style><nav><nav></nav>menu</nav><h2>Use &amp; <code>care</code></h2><p>See <a href="b">the
		<b>guide</b></a>, <a href="javascript:x">not</a> this.<ul><li>one<ul><li>two</ul></ul><pre>a  &lt; b
  c</pre><table><tr><th>k<td>v</table><script>"<p>"</script>`
	Equal(t, markdown(t.Context(), []byte(page), base),
		"T\n\n## Use & `care`\n\nSee [the guide](https://a.test/docs/b), not this.\n- one\n  - two\n\n```\na  < b\n  c\n```\n\n| k | v")
}

// FuzzMarkdown holds the output, and so the work, to a multiple of the input.
func FuzzMarkdown(f *testing.F) {
	for _, piece := range []string{"<ul><li>a", "<a href=b>a", "<div>", "<b><p>", "<code>", "<table><td>", "<!--", "<svg>"} {
		f.Add(strings.Repeat(piece, maxBody/len(piece)))
	}
	base, _ := url.Parse("https://a.test/")
	f.Fuzz(func(t *testing.T, page string) {
		if text := markdown(t.Context(), []byte(page), base); len(text) > 5*len(page) {
			t.Errorf("%d bytes became %d", len(page), len(text))
		}
	})
}

func TestSearch(t *testing.T) {
	const ducks = `<a class="result__a" href="https://duckduckgo.com/y.js?ad=1">Buy</a>
		<h2><a rel="nofollow" class="result__a" href="//duckduckgo.com/l/?uddg=https%3A%2F%2Fgo.test%2Fa&amp;rut=1">Go &amp; on</a></h2><a class="result__snippet" href="x">It is <b>fast</b>.</a>`
	page := ducks
	client := &http.Client{Transport: answering(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("format") == "json" {
			_, _ = fmt.Fprintf(w, `{"results":[{"title":%q,"url":"https://a.test","content":"A"},{"title":"B","url":"https://www.b.test"}]}`, r.URL.Path+" "+r.FormValue("q"))
		} else {
			_, _ = io.WriteString(w, page)
		}
	})}
	Equal(t, run(t, Search(client, ""), `{"query":"go"}`), "Go & on\nhttps://go.test/a\nIt is fast.")
	Equal(t, run(t, Search(client, "http://searx.test/"), `{"query":"a&b","blocked_domains":["b.test"]}`), "/search a&b\nhttps://a.test\nA")
	page = "Are you a robot?"
	Contains(t, run(t, Search(client, ""), `{"query":"go"}`), "error: DuckDuckGo failed", "webSearch.searxng")
}

type answering http.HandlerFunc

func (a answering) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	a(recorder, r)
	return recorder.Result(), nil
}
