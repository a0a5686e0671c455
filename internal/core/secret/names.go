package secret

import (
	"slices"
	"strings"
)

// kind is what the name of a variable, field or option says about its value.
type kind int

const (
	ordinary kind = iota
	// vague names, such as a bare "key", are given to much else. Only a value that looks random counts.
	vague
	// token names hold something that a machine has made.
	token
	// password names hold something that a person may have chosen.
	password
)

const (
	// descriptions end the name of something that is only about a secret, as in TOKEN_FILE.
	descriptions = "file files path dir directory folder url uri endpoint host port sock socket id ids name names user username email " +
		"type kind format method mode scheme algorithm alg provider backend store helper command cmd program header prefix field label " +
		"param var env ref arn region issuer audience scope scopes domain ttl timeout expiry expires expiration lifetime at " +
		"length len size limit count budget min max enabled disabled required policy pattern regex prompt hint error message text version"
	// qualifiers may follow the word that counts in a name that is not in capitals, as in "secret_key_base".
	qualifiers = "base data value string str hash plain raw b hex old new prod production dev test staging live default"
	// keyPurposes make a "key" a secret, and otherKeys make it something else.
	keyPurposes = "api access secret private priv auth master admin app account client license signing encryption service shared preshared " +
		"subscription session deploy consumer"
	otherKeys = "cache sort partition primary foreign unique row hash range lookup idempotency routing object project config " +
		"public pub publishable"
	// otherPasses are the words that show "pass" to be no password.
	otherPasses = "proxy fastcgi uwsgi grpc first second last next render compiler single two multi by"
)

// IsName reports whether a variable, header or field of this name may hold a secret.
func IsName(name string) bool { return kindOf(name) != ordinary }

func kindOf(name string) kind {
	if name == "PWD" || name == "OLDPWD" {
		return ordinary
	}
	words := wordsOf(name)
	if strings.HasSuffix(name, "SECRET_ID") { // In Vault, this id is the secret.
		return token
	}
	if len(words) == 0 || isAmong(words[len(words)-1], descriptions) {
		return ordinary
	}
	for at, word := range slices.Backward(words) {
		if k := kindOfWord(word, words[:at]); k != ordinary {
			return k
		}
		// A variable may have anything at its end, as GITHUB_TOKEN_WORK has.
		if !isAllCaps(name) && !isAmong(word, qualifiers) {
			break
		}
	}
	return ordinary
}

// kindOfWord judges one word of a name, after the words before it.
func kindOfWord(word string, before []string) kind {
	switch {
	case word == "pass" && anyAmong(before, otherPasses):
		return ordinary
	case hasAnySuffix(word, "password", "passwords", "passwd", "passphrase", "passcode"):
		return password
	case isAmong(word, "pass pwd pw psk sshpass dbpass dbpwd userpass requirepass masterauth storepass keypass rootpw bindpw"):
		return password
	case word == "key" || word == "keys":
		return kindOfKey(before)
	case hasAnySuffix(word, "token", "secret", "secrets", "apikey", "secretkey", "accesskey", "privatekey", "authkey"):
		return token
	case isAmong(word, "pat credential credentials creds authorization bearer"):
		return token
	case isAmong(word, "auth tokens cookie jwt salt pepper"):
		return vague
	case word == "session" && len(before) == 1 && isAmong(before[0], "bw op"): // Bitwarden and 1Password
		return token
	}
	return ordinary
}

func kindOfKey(before []string) kind {
	if len(before) == 0 {
		return vague
	}
	last := before[len(before)-1]
	switch {
	case isAmong(last, otherKeys):
		return ordinary
	case isAmong(last, keyPurposes):
		return token
	}
	return vague
}
