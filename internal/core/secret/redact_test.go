package secret

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/pith/pith/internal/base/jsonio"
	. "github.com/pith/pith/internal/testkit"
)

func redacted(t *testing.T, text string) (result string) {
	lines := []json.RawMessage{jsonio.MustMarshal(text)}
	_, err := Redact(lines, nil, nil, "/home/ann")
	NoError(t, err)
	NoError(t, jsonio.Unmarshal(lines[0], &result))
	return result
}

func TestSecretsAsTheyAreWritten(t *testing.T) {
	for _, text := range []string{
		`apiKey := "«a1b2c3d4e5f6»"`, `API_KEY: str = "«a1b2c3d4e5f6»"`, `os.environ["API_KEY"] = "«a1b2c3d4e5f6»"`, `'password' => '«letmein»'`,
		`SECRET_KEY_BASE=«a1b2c3d4e5f6»`, `MYSQL_PWD=«letmein»`, `PASS=«letmein»`, `AWS_SECRET_ACCESS_KEY=«/aB3dEfGhIjKlMnOpQrStUvWxYz0123456789abc»`,
		`SECRET_KEY=«xa(b9$x)yyzz»`, `PASSWORD="«horse battery 9»"`, `password: «SuperSecret»`, `ADMIN_PASSWORD=«ab;tail&x9»`,
		`redis://u:«pa$s9x»@host`, `postgres://app:«p@ssword»@db`, `authorization: bearer «abcdefghijklmnop»`, `{\"password\":\"«letmein»\"}`,
		"**Password:** `«letmein»`", `llama-server --api-key «a1b2c3d4e5f6a7b8» -c 1`, `curl -u a:«letmein» x`, `machine m login l password «letmein9»`,
		`{"auth": "«YW5uOmxldG1laW4x»"}`, `<password>«letmein9»</password>`, `Cookie: «sid=abcdef123456»`, `the secret token=«a1b2c3d4e5f6a7b8»&x=1`,
		`PASSWORD="«correct horse battery staple»"`, `SESSION_SECRET=«abcdefghijklmnopqrst»`,
		"postgres://postgres:«postgres»@db\nimport postgres", "POSTGRES_PASSWORD=«password»\nreset(password)", "DB_PASSWORD=«hunter-two»\nuse «hunter-two»",
		"-----BEGIN PRIVATE KEY-----\n«MIIEvQ1BADANBgkq»\n-----END PRIVATE KEY-----\n$ tail -n 2\n«MIIEvQ1BADANBgkq»",
	} {
		parts := strings.FieldsFunc(text+" ", func(r rune) bool { return r == '«' || r == '»' })
		plain := strings.Join(parts, "")
		for i := 1; i < len(parts); i += 2 {
			parts[i] = "[redacted 1]"
		}
		Equal(t, redacted(t, plain), strings.Join(parts, ""))
	}
}

func TestCodeStays(t *testing.T) {
	for _, text := range []string{
		"key = sha256.Sum256(data)", "token: Uint8Array", "publicKey: ed25519.PublicKey", "npm_config_registry_mirror_url", "password: string;",
		"s.startswith(\"-----BEGIN PRIVATE KEY-----\")\nreturn something", "logo@2x.png x@self.weight getty@tty1.service git@example.org:x/y",
		"PASSWORD_FILE=/run/secrets/db", "API_KEY=$OTHER_KEY_1234", "Please reset your password immediately", "/home/anna", "MAX_TOKENS=1000000",
	} {
		Equal(t, redacted(t, text), text)
	}
}

func TestOwnKeysAndHomeGoWhateverTheirLetters(t *testing.T) {
	lines := []json.RawMessage{[]byte(`"/home/josé /home/josé/a /home/josée --home-josé-src-- mylocalserverpassword llama-server /home/josé"`)}
	count, err := Redact(lines, []string{"mylocalserverpassword", "llama-server", ""}, nil, "/home/josé")
	NoError(t, err)
	Equal(t, count, 1)
	Equal(t, string(lines[0]), `"~ ~/a /home/josée --~-src-- [redacted 1] llama-server ~"`)
}

func FuzzRedact(f *testing.F) {
	f.Add("password: 'a1b2c3d4' token=x ann@example.org -----BEGIN PRIVATE KEY-----")
	f.Fuzz(func(t *testing.T, text string) {
		Lacks(t, redacted(t, text+"\nDB_PASSWORD=hunter-two"), "hunter-two")
	})
}
