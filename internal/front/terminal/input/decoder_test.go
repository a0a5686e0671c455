package input

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/pith/pith/internal/front/terminal/keys"
	. "github.com/pith/pith/internal/testkit"
)

// decodeAll feeds reads that follow each other at once, and then falls silent.
func decodeAll(d *decoder, reads ...string) (events []Event) {
	for _, read := range reads {
		events = append(events, d.feed([]byte(read))...)
	}
	return append(events, d.expire()...)
}

// describe gives keys by name, and pastes in quotes.
func describe(events []Event) string {
	var words []string
	for _, ev := range events {
		words = append(words, [...]string{
			Key: ev.Key, Paste: fmt.Sprintf("%q", ev.Text), Flood: "Flood", Focus: "Focus", Blur: "Blur", Background: fmt.Sprint("Dark=", ev.Dark), Closed: "Closed",
		}[ev.Kind])
	}
	return strings.Join(words, " ")
}

func TestAPastePastTheLimitIsDroppedWhole(t *testing.T) {
	const start, end = "\x1b[200~", "\x1b[201~"
	full := strings.Repeat("a line.\r", MaxPaste/8)
	var d decoder
	Equal(t, len(decodeAll(&d, start, full, end)[0].Text), MaxPaste)
	Equal(t, describe(decodeAll(&d, start+full+"x"+end, "y")), "Flood y")

	Equal(t, describe(slices.Concat(d.feed([]byte(start+full)), d.feed([]byte(full+end[:3])))), "")
	Equal(t, len(d.pending) < MaxPaste+100, true)
	Equal(t, describe(decodeAll(&d, end[3:], "y")), "Flood y")

	d.burst = burst{text: []byte(full)} // as without markers, less the time to decode it
	Equal(t, describe(d.feed([]byte("and more\r"))), "")
	Equal(t, len(d.burst.text), MaxPaste+1)
	Equal(t, describe(d.expire()), "Flood")
}

func TestEachProtocolNamesAKeyAlike(t *testing.T) {
	for want, sequences := range map[string][]string{
		"enter":         {"\r", "\x1b[13u", "\x1b[57414u", "\x1bOM", "\x1b[109;5u"},
		"shift+enter":   {"\x1b[13;2u", "\x1b[27;2;13~"},
		"alt+enter":     {"\x1b\r", "\x1b[13;3u", "\x1b[27;3;13~"},
		"ctrl+j":        {"\n", "\x1b[106;5u"},
		"escape":        {"\x1b", "\x1b[27u", "\x1b[27;5;91~"},
		"escape escape": {"\x1b\x1b"},
		"tab":           {"\t", "\x1b[105;5u"},
		"shift+tab":     {"\x1b[Z", "\x1b[9;2u", "\x1b[27;2;9~"},
		"backspace":     {"\x7f", "\b", "\x1b[104;5u"},
		"alt+backspace": {"\x1b\x7f", "\x1b[127;3u"},
		"ctrl+c":        {"\x03", "\x1b[99;5u", "\x1b[27;5;99~", "\x1b[99;69u", "\x1b[99;133u", "\x1b[1089::99;5u"},
		"ctrl+shift+p":  {"\x1b[112:80;6u", "\x1b[27;6;80~"},
		"ctrl+-":        {"\x1f", "\x1b[45;5u", "\x1b[45:95;6u", "\x1b[27;6;95~"},
		"ctrl+alt+]":    {"\x1b\x1d", "\x1b[93;7u"},
		"alt+b":         {"\x1bb", "\x1b[98;3u"},
		"up":            {"\x1b[A", "\x1bOA", "\x1b[1;129A", "\x1b[57419u"},
		"alt+up":        {"\x1b[1;3A", "\x1b\x1b[A"},
		"home":          {"\x1b[H", "\x1bOH", "\x1b[1~", "\x1b[7~"},
		"end":           {"\x1b[F", "\x1b[4~", "\x1b[8~"},
		"f2":            {"\x1bOQ", "\x1b[12~"},
		"Focus Blur":    {"\x1b[I\x1b[O"},
		"Dark=false":    {"\x1b]11;rgb:ffff/ffff/ffff\a", "\x1b]11;rgb:ffff/ffff/ffff\x1b\\"},
		"":              {"\x1b[?62;4c", "\x1b[<0;1;1M", "\x1b[97;1:3u", "\x1bP>|tmux\x1b\\", "\xff"},
	} {
		for _, sequence := range sequences {
			// A link may cut a sequence anywhere.
			for cut := range len(sequence) {
				if got := describe(decodeAll(new(decoder), sequence[:cut], sequence[cut:])); got != want {
					t.Errorf("%q, %q: got %q, want %q", sequence[:cut], sequence[cut:], got, want)
				}
			}
		}
	}
	Equal(t, describe(decodeAll(&decoder{console: true}, "\x1b\t\x1b[[B")), "shift+tab f2")
}

func TestKeysThatTypeText(t *testing.T) {
	for sequence, want := range map[string]Event{
		"L":               {Key: "shift+l", Text: "L"},
		"語":               {Key: "語", Text: "語"},
		"\x1b[27;2;76~":   {Key: "shift+l", Text: "L"},
		"\x1b[27;2;64~":   {Key: "@", Text: "@"},
		"\x1b[27;2;32~":   {Key: "space", Text: " "},
		"\x1b[32;2u":      {Key: "space", Text: " "},
		"\x1b[57400u":     {Key: "1", Text: "1"},
		"\x1b[57400;129u": {Key: "1", Text: "1"},
		"\x1b[57413;129u": {Key: "+", Text: "+"},
	} {
		if got := decodeAll(new(decoder), sequence); !slices.Equal(got, []Event{want}) {
			t.Errorf("%q: got %+v, want %+v", sequence, got, want)
		}
	}
}

func TestPastesAreToldFromTyping(t *testing.T) {
	const start, end = "\x1b[200~", "\x1b[201~"
	long := strings.Repeat("x", longLine+1)
	for name, c := range map[string]struct{ reads, want string }{
		"marked":                   {start + "a\r\n\tb  \rc\n" + end + "\r", `"a\n\tb  \nc\n" enter`},
		"markers in pieces":        {"\x1b[20|0~a\x1b[2|01|~b", `"a" b`},
		"line ends as keys":        {start + "a\x1b[106;5ub\x1b[27;5;106~c\x1b[13ud" + end, `"a\nb\nc\nd"`},
		"colours":                  {start + "\x1b[31mred\x1b[0m\x1b[" + end, `"red"`},
		"invalid UTF-8":            {start + "a\xffb" + end, "\"a\uFFFDb\""},
		"a lost end marker":        {start + "a\rb", `"a\nb"`},
		"unmarked":                 {"one\r|\ttwo\rthree\r", `"one\n\ttwo\nthree\n"`},
		"unmarked, as keys":        {"a\x1b[13ub\x1b[13uc", `"a\nb\nc"`},
		"unmarked, with CRLF":      {"ab\r\n", `"ab\n"`},
		"unmarked, with a control": {"a\rb\rc\x01d\re", `"a\nb\nc" ctrl+a "d\ne"`},
		"a line and Enter":         {"hi\r", "h i enter"},
		"a long line and Enter":    {long + "\r", `"` + long + `" enter`},
		"keys that lagged":         {"a\rb\x1b[Ac\r", "a enter b up c enter"},
	} {
		if got := describe(decodeAll(new(decoder), strings.Split(c.reads, "|")...)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func FuzzDecoder(f *testing.F) {
	for _, seed := range []string{
		"a\r\tb", "\x1b[200~a\x1b[13u\x1b[201~", "\x1b\x1b[1;3A", "\x1b]11;rgb:0/0/0\x1b\\", "\x1b[97:65;2;65u", "\x1b[27;5;99~", "\x1b[65;30;97;1;0;1_", "\x1b[Mabc語\xff",
	} {
		f.Add(seed, uint8(3), false)
	}
	f.Fuzz(func(t *testing.T, data string, size uint8, console bool) {
		d := &decoder{console: console}
		var reads []string
		for read := range slices.Chunk([]byte(data), int(size)+1) {
			reads = append(reads, string(read))
		}
		events := decodeAll(d, reads...)
		if len(events) > 100*len(data) {
			t.Fatalf("%d events", len(events))
		}
		for _, ev := range events {
			if !utf8.ValidString(ev.Text) || strings.Contains(ev.Text, "\r") || ev.Kind == Key && (ev.Key == "" || keys.Normalize(ev.Key) != ev.Key && ev.Text == "") {
				t.Fatalf("%+v", ev)
			}
		}
		// After a silence, nothing swallows the keyboard.
		Equal(t, d.timeout(), 0)
		Equal(t, describe(decodeAll(d, "\x03")), "ctrl+c")
	})
}
