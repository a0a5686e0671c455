package secret

import (
	"path"
	"strings"
)

// passwordOption is a short option that takes a password. Long ones are found by their names.
type passwordOption struct {
	// flags are separated by spaces.
	flags string
	// attachedOnly means that a word after the flag is something else, as the database is in "mysql -p shop".
	attachedOnly bool
	// afterUser, if set, stands between a user and the password.
	afterUser string
	// once means that the rest of the line is another program's.
	once bool
}

// passwordOptionOf returns the option of a program, or of a subcommand such as "docker login".
func passwordOptionOf(word string) (passwordOption, bool) {
	switch path.Base(word) {
	case "mysql", "mysqldump", "mysqladmin", "mysqlimport", "mysqlcheck", "mysqlshow", "mysqlpump", "mysqlsh",
		"mariadb", "mariadb-dump", "mariadb-admin", "7z", "7za", "rar", "unrar":
		return passwordOption{flags: "-p", attachedOnly: true}, true
	case "sshpass":
		return passwordOption{flags: "-p", once: true}, true
	case "login", "mongosh", "mongo", "mongodump", "mongorestore", "mongoexport", "mongoimport", "cqlsh", "cypher-shell":
		return passwordOption{flags: "-p"}, true
	case "redis-cli", "valkey-cli":
		return passwordOption{flags: "-a"}, true
	case "sqlcmd", "bcp", "zip", "unzip", "mosquitto_pub", "mosquitto_sub", "ipmitool": //nolint:misspell // The program is called so.
		return passwordOption{flags: "-P"}, true
	case "ldapsearch", "ldapadd", "ldapmodify", "ldapdelete", "ldapwhoami", "ldappasswd":
		return passwordOption{flags: "-w"}, true
	case "ssh-keygen":
		return passwordOption{flags: "-N -P"}, true
	case "openssl":
		return passwordOption{flags: "-k"}, true
	case "curl":
		return passwordOption{flags: "-u -U -su --user --proxy-user", afterUser: ":"}, true
	case "http", "https":
		return passwordOption{flags: "-a --auth", afterUser: ":"}, true
	case "smbclient", "rpcclient":
		return passwordOption{flags: "-U --user", afterUser: "%"}, true
	}
	return passwordOption{}, false
}

// findInCommands finds the passwords among the options of well-known programs.
func (f *finder) findInCommands(start int, line string) {
	if !f.continued {
		f.option = passwordOption{}
	}
	f.continued = strings.HasSuffix(line, `\`)
	if !f.continued && !strings.Contains(line, "-") {
		return
	}
	// A command may stand in quotes, or be a list of quoted words.
	isSeparator := func(c byte) bool { return isBlank(c) || strings.ContainsRune("\"'`[](),=", rune(c)) }
	for at := span(line, isSeparator); at < len(line); at += span(line[at:], isSeparator) {
		length := span(line[at:], func(c byte) bool { return !isSeparator(c) })
		word := line[at : at+length]
		option, isProgram := passwordOptionOf(word)
		switch {
		case isProgram:
			f.option = option
		case leadsToAnotherCommand(word):
			f.option = passwordOption{}
		case word[0] == '-' && f.option.flags != "":
			length = max(length, f.findInOption(start+at, line[at:], word))
		}
		at += length
	}
}

// leadsToAnotherCommand reports whether the options after a word are another program's.
func leadsToAnotherCommand(word string) bool {
	endsCommand := strings.HasSuffix(word, ";") && word[0] != '-'
	return endsCommand || isAmong(word, "| || && ; docker podman ssh")
}

// findInOption searches text, which starts with a word that is an option. It returns how much it has read.
func (f *finder) findInOption(start int, text, word string) int {
	option := f.option
	flag := word
	if !strings.HasPrefix(word, "--") && !isAmong(word, option.flags) {
		flag = word[:min(len(word), 2)]
	}
	if !isAmong(flag, option.flags) {
		return 0
	}
	at := len(flag)
	gap := span(text[at:], func(c byte) bool { return isBlank(c) || c == '=' })
	if hasAnyPrefix(text[at:], `",`, `',`) {
		gap = 2 + span(text[at+2:], isBlank)
	}
	if gap > 0 && option.attachedOnly {
		return 0
	}
	at += gap
	value, offset, isQuoted := readQuoted(text[at:])
	if !isQuoted {
		value = strings.TrimSuffix(wordUpTo(text[at:], quotes), ";")
	}
	at += offset
	end := at + len(value)
	if option.afterUser != "" {
		_, value, _ = strings.Cut(value, option.afterUser)
	}
	isPort := gap > 0 && isNumber(value) && (len(value) < 6 || strings.Contains(value, ":"))
	hasValue := strings.Trim(value, `*\,`) != "" && value[0] != '-'
	if hasValue && !isPort && !isReference(value, quoted) {
		f.add(start, start+end-len(value), len(value))
	}
	if option.once {
		f.option = passwordOption{}
	}
	return end
}
