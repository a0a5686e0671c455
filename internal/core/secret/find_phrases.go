package secret

import (
	"regexp"
	"strings"
	"sync"

	"github.com/pith/pith/internal/base/phrase"
)

// wording is a way to write a secret that has no name beside it.
type wording struct {
	// hints are in lower case. The pattern is tried, and compiled, only for a line that has one.
	hints []string
	// The one group of pattern that takes part in a match is the secret.
	pattern func() *regexp.Regexp
}

var phrases = sync.OnceValue(func() []wording {
	const (
		literal  = `(?:"([^"\\]+)"|'([^'\\]+)')`
		argument = `(?:"[^"]*"|'[^']*'|[\w.$]+) *, *`
		echoed   = `(?:"([^"]+)"|'([^']+)'|([^\s"'|]+))`
	)
	newWording := func(source string, hints ...string) wording {
		return wording{
			hints:   hints,
			pattern: sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) }),
		}
	}
	return []wording{
		// Headers.
		newWording(`(?i)bearer +([\w.~+/=-]{16,})`, "bearer "),
		newWording(`(?i)authorization["']?[:=,] *["']?(?:basic|token|apikey) +([\w.~+/=-]{8,})`, "authorization"),
		newWording(`(?i)cookie: *([\w-]+=[^"'\r\n]{7,}[^"'\s])`, "cookie:"),
		// Addresses.
		newWording(`(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/([\w/-]+)`, "hooks.slack.com", "/api/webhooks/"),
		newWording(`api\.telegram\.org/bot(\d+:[\w-]+)`, "api.telegram.org"),
		newWording(`(?i)[?&](?:sig|signature|x-amz-signature|x-goog-signature)=([\w%+/=-]{16,})`, "sig=", "signature="),
		newWording(`\w:([^\s"':]+)@(?:tcp|unix)\(`, "@tcp(", "@unix("),
		newWording(`(?i)(?:jdbc:oracle:\w+:|sqlplus +(?:-\w+ +)*)\w+/([^\s"'@]+)`, "jdbc:oracle:", "sqlplus "),
		// A line of .pgpass, and a hash as in /etc/shadow or .htpasswd.
		newWording(`^[\w.*-]+:(?:\d?[56]43\d|\*):[\w*-]+:[\w.*-]+:(\S+)$`, ":543", ":643", ":*:"),
		newWording(`(\$(?:2[abxy]?|[156y]|apr1|argon2i?d?|scrypt|pbkdf2[\w-]*)\$[\w./+=,$-]{20,})`,
			"$1$", "$2a$", "$2b$", "$2y$", "$5$", "$6$", "$y$", "$apr1$", "$argon2", "$scrypt$", "$pbkdf2"),
		// SQL and Redis.
		newWording(`(?i)\b(?:set)?user \S+ on >(\S+)`, " on >"),
		newWording(`(?:^|> )AUTH (?:\w+ )?(\S*\d\S*)$`, "auth "),
		newWording(`(?i)identified +(?:with +\w+ +)?by +(?:password +)?`+literal, "identified "),
		newWording(`(?i)set +password +for +\S+ *= *`+literal, "password for"),
		// Calls that take a user and a password.
		newWording(`(?i)(?:basic_?auth\w*|digest_?auth|credentials?|login|authenticate|\bauth *[=:] *)[(\[] *`+argument+literal+` *[)\]]`,
			"auth", "credential", "login("),
		newWording(`(?i)(?:getConnection|mysqli?_connect|new +mysqli|new +PDO|PlainAuth|DBI->connect)\( *`+argument+argument+literal,
			"getconnection(", "connect(", "mysqli(", "pdo(", "plainauth("),
		// Commands that read a password, or take it by its place.
		newWording(`(?:echo|printf) +(?:-n +)?`+echoed+` *\| *(?:sudo +-k?S|[^|;&]*?--(?:password-stdin|with-token|stdin))`,
			"sudo -", "stdin", "--with-token"),
		newWording(`echo +["']?[\w.-]+:([^\s"']+)["']? *\| *(?:sudo +)?chpasswd`, "chpasswd"),
		newWording(`htpasswd +-[a-zA-Z]*b[a-zA-Z]* +[^\s-]\S* +\S+ +`+echoed, "htpasswd "),
		newWording(`rabbitmqctl +(?:add_user|change_password) +\S+ +`+echoed, "rabbitmqctl "),
		newWording(`mysqladmin [^|;&]*?\bpassword +`+echoed, "mysqladmin "),
		newWording(`-pass(?:in|out|word)? +["']?pass:([^\s"']+)`, "pass:"),
	}
})

// findPhrases searches a line, which is also given in lower case.
func (f *finder) findPhrases(start int, line, lower string) {
	for _, p := range phrases() {
		if !phrase.AnyIn(lower, p.hints...) {
			continue
		}
		for _, match := range p.pattern().FindAllStringSubmatchIndex(line, -1) {
			from, to := matchedGroup(match)
			value := line[from:to]
			if !isReference(value, quoted) && !strings.HasPrefix(value, "*") {
				f.add(start+match[0], start+from, len(value))
			}
		}
	}
}

// matchedGroup returns the place of the first group that took part in a match.
func matchedGroup(match []int) (from, to int) {
	group := 2
	for match[group] < 0 {
		group += 2
	}
	return match[group], match[group+1]
}
