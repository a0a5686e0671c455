package secret

import "strings"

// findInURLs finds the passwords in URLs, and the tokens that stand there in place of a user.
func (f *finder) findInURLs(start int, line string) {
	const sign = "://"
	parts := strings.Split(line, sign)
	start += len(parts[0])
	for _, part := range parts[1:] {
		start += len(sign)
		address := part[:span(part, func(c byte) bool { return c > ' ' && !strings.ContainsRune("\"'`<>", rune(c)) })]
		user, secret, hasPassword := strings.Cut(userInfo(address), ":")
		if hasPassword && secret != "" && !isReference(secret, quoted) && !strings.HasPrefix(secret, "*") {
			f.add(start-len(sign), start+len(user)+1, len(secret))
		}
		if isTokenAsUser(user) {
			f.add(start, start, len(user))
		}
		start += len(part)
	}
}

// isTokenAsUser reports whether the user of a URL is too long and too odd to be a person's name.
func isTokenAsUser(user string) bool {
	if len(user) < 20 || !hasDigit(user) || !consistsOf(user, isNameByte) {
		return false
	}
	return !isPlainWords(strings.Trim(user, "0123456789"))
}

// userInfo returns what stands before the "@" of an address. People leave slashes and "@" in passwords unescaped.
func userInfo(address string) string {
	authority, _, _ := strings.Cut(address, "/")
	if at := strings.LastIndexByte(authority, '@'); at >= 0 {
		path, _, hasLater := strings.Cut(address[len(authority):], "@")
		isHost := strings.ContainsAny(authority[at:], ".:") || strings.Contains(path, "?") || strings.HasSuffix(path, "/")
		if hasLater && !isHost {
			return authority + path
		}
		return address[:at]
	}
	_, port, hasColon := strings.Cut(authority, ":")
	isPort := isNumber(port) || strings.ContainsAny(port, "${%]")
	at := strings.IndexByte(address, '@')
	if at >= 0 && hasColon && !isPort {
		return address[:at]
	}
	return ""
}
