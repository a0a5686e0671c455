package secret

import (
	"strings"
	"testing"

	. "github.com/pith/pith/internal/testkit"
)

// marked splits a text in which each secret stands between « and ».
func marked(text string) (plain string, parts []string) {
	parts = strings.Split(strings.ReplaceAll(text, "»", "«"), "«")
	return strings.Join(parts, ""), parts
}

func TestSecretsOfTheEnvironmentAreMaskedEverywhere(t *testing.T) {
	for _, pair := range []string{
		"GITHUB_TOKEN=«gh" + "p_a1B2a1B2a1B2a1B2a1B2a1B2a1B2a1B2a1B2»",
		"AWS_SECRET_ACCESS_KEY=«wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY»",
		"AWS_SECRET_ACCESS_KEY=«/aB3dEfGhIjKlMnOpQrStUvWxYz0123456789abc»",
		"AWS_ACCESS_KEY_ID=«AKIAIOSFODNN7EXAMPLE»",
		"AWS_SESSION_TOKEN=«FwoGZXIvYXdzEBYaD+madeUp==»",
		"SERVICE_API_KEY=«abcdefghijklmnopqrstuvwx»",
		"SERVICE_API_KEY=«sk-no-digits-in-this-key»",
		"SERVICE_API_KEY=«kqzvbnwmxe»",
		"GITHUB_TOKEN_WORK=«made-up-4711»",
		"STRIPE_KEY=«madeUpQx7LmZr4Tb8Wn3»",
		"SECRET_KEY_BASE=«0f1e2d3c4b5a69788796»",
		"PGPASSWORD=«Winter.2026x»",
		"SSHPASS=«$ecret!now»",
		"DB_PASS=«correct horse battery staple»",
		"npm_config__authToken=«made-up-4711»",
		"TF_VAR_db_password=«hunter2hunter2»",
		"VAULT_SECRET_ID=«0f1e2d3c-4b5a-6978»",
		"AUTHORIZATION=Bearer «made-up-4711»",
		"DATABASE_URL=postgres://app:«s3cr3t-pw»@db:5432/shop",
		"REDIS_URL=redis://:«p@ss/w0rd»@cache",
		"https_proxy=http://ann:«s3cr3t-pw»@proxy:3128",
		"SENTRY_DSN=https://«0f1e2d3c4b5a697887960f1e»@o1.example.org/5",
		"FEED=https://example.org/feed?user=ann&token=«0f1e2d3c4b5a6978»&page=2",
		"CONNECTION=Server=db;User Id=sa;Password=«Winter.2026x»;",
		"JAVA_OPTS=-Xmx1g -Dspring.datasource.password=«Winter.2026x» -server",
		"OTEL_EXPORTER_OTLP_HEADERS=Authorization=Bearer «0f1e2d3c4b5a6978»",
		`SETTINGS={"region":"eu","client_secret":"«0f1e2d3c4b5a6978»"}`,
		"ANY_NAME=«gh" + "p_a1B2a1B2a1B2a1B2a1B2a1B2a1B2a1B2a1B2»",
	} {
		plain, parts := marked(pair)
		t.Run(plain, func(t *testing.T) {
			keys := keysOf(InEnvironment([]string{plain})...)
			Equal(t, keys.Mask(plain+"\n"), parts[0]+MaskOf(parts[1])+parts[2]+"\n")
			Equal(t, keys.Mask("use "+parts[1]+" now"), "use "+MaskOf(parts[1])+" now")
		})
	}
}

func TestAPasswordThatIsAWordIsMaskedOnlyBesideItsName(t *testing.T) {
	keys := keysOf(InEnvironment([]string{"DB_PASSWORD=function", "PIN_PASSWORD=482913", "DATABASE_URL=mysql://app:sunshine@db/x"})...)
	for _, text := range []string{
		"DB_PASSWORD=«function»\n", `declare -x DB_PASSWORD="«function»"`, `{'DB_PASSWORD': '«function»'}`,
		"PIN_PASSWORD=«482913»\n", "DATABASE_URL=mysql://app:«sunshine»@db/x",
	} {
		plain, parts := marked(text)
		Equal(t, keys.Mask(plain), parts[0]+MaskOf(parts[1])+parts[2])
	}
	const code = "function sunshine() { return 482913 }"
	Equal(t, keys.Mask(code), code)
}

func TestOrdinaryValuesOfTheEnvironmentStay(t *testing.T) {
	for _, pair := range []string{
		"PWD=/home/ann/project-2026/src", "OLDPWD=/home/ann/Projects/MyApp2/internalTools", "PATH=/usr/local/bin:/opt/keys/bin:/bin",
		"SSH_AUTH_SOCK=/run/user/1000/keyring/ssh", "XAUTHORITY=/run/user/1000/.mutter-Xwaylandauth.4K2L92", "GIT_AUTHOR_NAME=Annabelle Richardson",
		"GOOGLE_APPLICATION_CREDENTIALS=/home/ann/keys/service-2026.json", "GOOGLE_APPLICATION_CREDENTIALS=service-account-2026.json",
		"SSH_KEY=~/.ssh/id_ed25519_work", "SSH_KEY=/home/ann/Projects/Server2/keys/deploy", `TLS_KEY=C:\Users\ann\keys\server2026`,
		"PASSWORD_FILE=secrets/db-password-2026", "PASSWORD_STORE_DIR=/home/ann/passwords", "TOKEN_URL=https://example.org/oauth2/token",
		"MAX_TOKENS=1000000", "TOKEN_TTL=86400000", "MAX_THINKING_TOKENS=31999000", "USE_AUTH=true", "SKIP_PASSWORD=false",
		"TOKENIZERS_PARALLELISM=false", "OPENAI_API_KEY=ollama", "OPENAI_API_KEY=not-needed", "OPENAI_API_KEY=sk-no-key-required",
		"OPENAI_API_KEY=lm-studio", "OPENAI_API_KEY=EMPTY", "OPENAI_API_KEY=your-api-key-here", "OPENAI_API_KEY=sk-xxxxxxxxxxxxxxxx",
		"API_KEY=placeholder", "API_KEY=function", "JWT_SECRET=development", "AUTH_TOKEN=undefined", "POSTGRES_PASSWORD=postgres",
		"DB_PASSWORD=password", "DB_PASSWORD=", "DATABASE_URL=postgres://postgres:postgres@localhost/shop", "GIT_CONFIG_KEY_0=credential.interactive",
		"PARTITION_KEY=customer_account_id_2", "CACHE_KEY=linux-go-1.26-modules", "STRIPE_PUBLISHABLE_KEY=pk_live_0f1e2d3c4b5a6978",
		"AUTH_METHOD=oauth2-client-credentials", "KEYBOARD_LAYOUT=us-international-2", "GIT_ASKPASS=git-credential-helper2",
		"DBUS_SESSION_BUS_ADDRESS=unix:path=/run/user/1000/bus", "SESSION_MANAGER=local/box:@/tmp/.ICE-unix/2041",
		"NPM_REGISTRY=https://registry.example.org:8443/@scope/name", "BASH_FUNC_login%%=() { mysql -phelp-2026; }",
	} {
		t.Run(pair, func(t *testing.T) {
			Equal(t, strings.Join(InEnvironment([]string{pair}), ", "), "")
		})
	}
}

func TestStandInsAreNoKeys(t *testing.T) {
	keys := []string{"", "none", "llama-server", "sk-no-key-required", "sk-1234", "token-abc123", "mylocalserverpassword", "Bearer made-up-4711"}
	Equal(t, strings.Join(AmongKeys(keys), ", "), "mylocalserverpassword, made-up-4711")
}
