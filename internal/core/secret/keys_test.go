package secret

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"strings"
	"testing"

	"github.com/pith/pith/internal/base/jsonio"
	. "github.com/pith/pith/internal/testkit"
)

const (
	madeUpKey = "sk-made-up-7Hq2Lx9Zr4Tb8Wn3Kd6V"
	oddKey    = `pa"s\s/w<o>r&d'$9x é`
)

func keysOf(secrets ...string) *Keys { return NewKeys(func() []string { return secrets }) }

func TestMaskFindsEverySpelling(t *testing.T) {
	key := MaskOf(madeUpKey)
	odd := MaskOf(oddKey)
	keys := keysOf(madeUpKey, oddKey, madeUpKey+"-longer", "")
	for _, c := range []struct{ name, text, want string }{
		{"as it is", "a " + madeUpKey + madeUpKey + " b", "a " + key + key + " b"},
		{"the longer of two", madeUpKey + "-longer.", MaskOf(madeUpKey+"-longer") + "."},
		{"in JSON", JSON(oddKey), `"` + odd + `"`},
		{"in JSON inside JSON", string(jsonio.MustMarshal(string(jsonio.MustMarshal(oddKey)))), `"\"` + odd + `\""`},
		{"with escaped slashes", `pa\"s\\s\/w<o>r&d'$9x é.`, odd + "."},
		{"as export -p has it", `X="pa\"s\\s/w<o>r&d'\$9x é"`, `X="` + odd + `"`},
		{"as set has it", `X='pa"s\s/w<o>r&d'\''$9x é'`, `X='` + odd + `'`},
		{"in a URL", "?k=" + url.QueryEscape(oddKey) + "&", "?k=" + odd + "&"},
		{"in base64", base64.StdEncoding.EncodeToString([]byte(madeUpKey)) + "\n", key + "\n"},
		{"coloured by grep", "\x1b[01;31m\x1b[Ksk-\x1b[m\x1b[K" + madeUpKey[3:] + "\n", "\x1b[01;31m\x1b[K" + key + "\n"},
		{"cut at the end", "a " + madeUpKey[:13], "a " + key},
		{"cut before a note", madeUpKey[:13] + "\n\n[Line 1 is too long]", key + "\n\n[Line 1 is too long]"},
		{"cut at the start", madeUpKey[15:] + " b", key + " b"},
		{"cut by the grep tool", "f:1:[...]" + madeUpKey[15:] + " x " + madeUpKey[:13] + "[...]\n", "f:1:[...]" + key + " x " + key + "[...]\n"},
		{"most of it", madeUpKey[:24] + "\nnext", key + "\nnext"},
		{"the start that all such keys have stays", `prefix("sk-made-up-") or sk-made`, `prefix("sk-made-up-") or sk-made`},
	} {
		t.Run(c.name, func(t *testing.T) { Equal(t, keys.Mask(c.text), c.want) })
	}
}

func TestMaskFindsAKeyInBasicAuthentication(t *testing.T) {
	for _, user := range []string{"a:", "ab:", "abc:"} {
		header := base64.StdEncoding.EncodeToString([]byte(user + madeUpKey))
		masked := keysOf(madeUpKey).Mask("Basic " + header + "\n")
		Contains(t, masked, MaskOf(madeUpKey))
		Lacks(t, masked, header[12:24])
	}
}

func TestEachLineOfAPrivateKeyIsMasked(t *testing.T) {
	const pem = "-----BEGIN PRIVATE KEY-----\nMIIEvQ1BADANBgkqhkiG9w0B\nAQEFAASCBKcwggSjAgEAAoIB\n-----END PRIVATE KEY-----"
	Equal(t, keysOf(pem).Mask("3:AQEFAASCBKcwggSjAgEAAoIB\n-----END PRIVATE KEY-----"), "3:"+MaskOf(pem)+"\n-----END PRIVATE KEY-----")
}

func TestAMaskIsNotMaskedAgain(t *testing.T) {
	keys := keysOf("secret", "withheld")
	once := keys.Mask("a secret is withheld")
	Equal(t, keys.Mask(once), once)
}

func TestWriterMasksAKeyWhereverWritesDivideIt(t *testing.T) {
	const text = "sk sk-made " + madeUpKey + "\n\x1b[1msk\x1b[m-" + "made-up-7Hq2Lx9Zr4Tb8Wn3Kd6V sk"
	keys := keysOf(madeUpKey)
	for size := 1; size <= len(text); size++ {
		var out strings.Builder
		w := keys.Writer(&out)
		for at := 0; at < len(text); at += size {
			_, err := io.WriteString(w, text[at:min(at+size, len(text))])
			NoError(t, err)
		}
		NoError(t, w.Flush())
		Equal(t, out.String(), fmt.Sprintf("sk sk-made %s\n\x1b[1m%[1]s sk", MaskOf(madeUpKey)))
	}
}

func TestWriterHoldsBackOnlyTheStartOfAKey(t *testing.T) {
	var out strings.Builder
	w := keysOf(madeUpKey).Writer(&out)
	_, err := io.WriteString(w, "Name: "+madeUpKey[:15])
	NoError(t, err)
	Equal(t, out.String(), "Name: ")
	NoError(t, w.Flush())
	Equal(t, out.String(), "Name: "+MaskOf(madeUpKey))
}

func TestMaskPartialLeavesOutWhatMayBecomeAKey(t *testing.T) {
	Equal(t, keysOf(madeUpKey).MaskPartial(madeUpKey+" and sk-ma"), MaskOf(madeUpKey)+" and ")
}

func TestMaskJSON(t *testing.T) {
	keys := keysOf(madeUpKey)
	escaped := strings.Replace(madeUpKey, "m", `\u006d`, 1)
	Equal(t, string(keys.MaskJSON([]byte(`{"z":["`+escaped+`"],"id":1834567890123456789}`))), `{"z":["`+MaskOf(madeUpKey)+`"],"id":1834567890123456789}`)
	Equal(t, string(keys.MaskJSON([]byte(`{ "a": "\u006d" }`))), `{ "a": "\u006d" }`)
}

func TestMaskErrorKeepsTheCause(t *testing.T) {
	err := keysOf(madeUpKey).MaskError(fmt.Errorf("%s: %w", madeUpKey, fs.ErrPermission))
	Equal(t, err.Error(), MaskOf(madeUpKey)+": permission denied")
	Equal(t, errors.Is(err, fs.ErrPermission), true)
}

func BenchmarkWriter(b *testing.B) {
	var secrets []string
	for i := range 20 {
		secrets = append(secrets, fmt.Sprintf("%c%c-%s", 'a'+i, 'k', madeUpKey))
	}
	w := keysOf(secrets...).Writer(io.Discard)
	data := []byte(strings.Repeat("ok  \tgithub.com/some/package/internal/core/secret\t0.028s\n", 640))
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		_, _ = w.Write(data)
	}
}
