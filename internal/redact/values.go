package redact

import (
	"net/url"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/text"
)

const (
	// shortestRandom is the length from which a value can count by its looks, or under a name as vague as "key".
	shortestRandom = 16
	// shortestPlain is the length from which a password of small letters counts. A shorter one, such as
	// "postgres", is an ordinary word too.
	shortestPlain = 12
)

// The words of names, in lower case.
var (
	// secretEndings end a word wherever they start, as in PGPASSWORD and API_KEY.
	secretEndings = []string{
		"password", "passwd", "passphrase", "secret", "token", "credential", "credentials", "apikey", "accesskey", "secretkey", "privatekey",
		"authorization", "cookie", "密码", "密钥", "令牌", "口令",
	}
	secretWords = []string{"pass", "pwd", "pw", "auth", "pat", "secrets", "passwords"}
	keyWords    = []string{"key", "keys", "sk", "salt", "sig", "signature", "refresh", "access"}
	// aboutWords end the name of something that is only about a secret, as TOKEN_URL is.
	aboutWords = []string{
		"id", "name", "user", "username", "email", "db", "database", "url", "uri", "host", "domain", "endpoint", "issuer", "audience", "port",
		"file", "path", "dir", "sock", "type", "mode", "method", "provider", "header", "prefix", "scope", "scopes", "algorithm", "region",
		"ttl", "expiry", "expires", "timeout", "at", "in", "length", "version", "sha", "commit", "hash", "integrity", "checksum", "helper", "command",
	}
	publicWords  = []string{"public", "publishable"}
	placeholders = []string{"your", "change", "replace", "example", "placeholder", "xxxx", "****", "<"}
)

// Values returns the secrets among named values, such as an environment or the headers of a request.
func Values(named map[string]string) []string {
	var settings []setting
	for name, value := range named {
		settings = append(settings, setting{name, value})
	}
	return secretsAmong(settings)
}

type setting struct{ name, value string }

func secretsAmong(settings []setting) (secrets []string) {
	logins := map[string]bool{}
	for _, s := range settings {
		secrets = append(secrets, s.secrets()...)
		if words := text.NameWords(s.name); len(words) > 0 && slices.Contains([]string{"user", "username", "db", "database", "name"}, words[len(words)-1]) {
			logins[s.value] = !looksRandom(s.value)
		}
	}
	// A password that is also the name of the database is all over the code.
	return slices.DeleteFunc(secrets, func(secret string) bool { return logins[secret] })
}

func (s setting) secrets() []string {
	value := strings.TrimSpace(s.value)
	switch inner := settingsInJSON(s.name, value); {
	case len(value) < len(Mask):
		return nil
	case inner != nil:
		return secretsAmong(inner)
	case strings.Contains(value, "PRIVATE KEY"):
		return keyLinesOf(value)
	case strings.Contains(value, "-----BEGIN "):
		return nil
	case strings.Contains(value, "://") || strings.Contains(value, "@tcp("):
		_, options, _ := strings.Cut(value, ";") // as JDBC has them
		return append(secretsInURLs(value), secretsInOptions(options)...)
	}
	for _, scheme := range []string{"Bearer ", "Basic ", "Token ", "bearer ", "token "} {
		value = strings.TrimPrefix(value, scheme)
	}
	if isSecret(text.NameWords(s.name), value) {
		return []string{value}
	}
	if header := strings.Split(value, ": "); len(header) == 2 && !strings.Contains(header[0], " ") && namesSecret(text.NameWords(header[0])) {
		return setting{header[0], header[1]}.secrets()
	}
	if strings.ContainsAny(value, "; ") {
		return secretsInOptions(value)
	}
	return nil
}

// secretsInOptions reads a connection string, or a program's options.
func secretsInOptions(options string) []string {
	var settings []setting
	for part := range strings.FieldsFuncSeq(options, func(r rune) bool { return r == ';' || r == ' ' }) {
		if name, value, found := strings.Cut(part, "="); found {
			settings = append(settings, setting{name, value})
		}
	}
	return secretsAmong(settings)
}

func isSecret(name []string, value string) bool {
	has := func(words []string) bool {
		return slices.ContainsFunc(name, func(word string) bool { return slices.Contains(words, word) })
	}
	switch {
	case has(publicWords), len(name) > 0 && slices.Contains(aboutWords, name[len(name)-1]), slices.Equal(name, []string{"pwd"}) && isPath(value):
		return false
	case namesSecret(name):
		return mayBePassword(value)
	case has(keyWords) && len(value) >= shortestRandom && !strings.Contains(value, " ") && (len(name) > 1 || mixesLettersAndDigits(value)):
		return mayBePassword(value)
	}
	return looksRandom(value) && !isPath(value) && !isDigest(value) && !strings.ContainsFunc(value, isForeignToTokens)
}

func namesSecret(name []string) bool {
	for i, word := range name {
		soFar := strings.Join(name[max(0, i-1):i+1], "")
		if slices.Contains(secretWords, word) || slices.ContainsFunc(secretEndings, func(ending string) bool { return strings.HasSuffix(soFar, ending) }) {
			return true
		}
	}
	return false
}

// mayBePassword rules out what would be masked in ordinary text, and what only stands for a password.
func mayBePassword(value string) bool {
	lower := strings.ToLower(value)
	switch {
	case len(value) < len(Mask), strings.HasPrefix(value, "${"), strings.HasPrefix(value, "$("), strings.HasPrefix(value, "{{"):
		return false
	case isPath(value):
		return looksRandom(value) && !strings.ContainsAny(value, ".-_") // base64 can start with a slash
	case strings.ContainsAny(value, "0123456789"):
		return true
	case slices.ContainsFunc(placeholders, func(start string) bool { return strings.HasPrefix(lower, start) }):
		return false
	}
	return len(value) >= shortestPlain || strings.Trim(lower[:1]+value[1:], "abcdefghijklmnopqrstuvwxyz_- ") != ""
}

// secretsInURLs reads by hand, since people write passwords into URLs without escaping them.
func secretsInURLs(value string) (secrets []string) {
	for address := range strings.FieldsSeq(value) {
		if _, rest, found := strings.Cut(address, "://"); found {
			address = rest
		}
		if at := strings.LastIndexByte(address, '@'); at >= 0 {
			user, password, _ := strings.Cut(address[:at], ":")
			if !strings.Contains(user, "/") && !isPortAndPath(password) {
				if decoded, err := url.PathUnescape(password); password != user && mayBePassword(password) {
					if secrets = append(secrets, password); err == nil {
						secrets = append(secrets, decoded)
					}
				}
				secrets, address = append(secrets, setting{"", user}.secrets()...), address[at+1:]
			}
		}
		address, query, _ := strings.Cut(address, "?")
		for _, segment := range strings.Split(address, "/")[1:] { // a webhook's address is its password
			secrets = append(secrets, setting{"", segment}.secrets()...)
		}
		parameters, _ := url.ParseQuery(strings.ReplaceAll(query, ";", "&")) // with those that it could read
		for name := range parameters {
			secrets = append(secrets, setting{name, parameters.Get(name)}.secrets()...)
		}
	}
	return secrets
}

func isPortAndPath(s string) bool { return strings.HasPrefix(strings.TrimLeft(s, "0123456789"), "/") }

// keyLinesOf returns the body of each private key, by which a part of it is known without its header.
func keyLinesOf(value string) (lines []string) {
	for _, span := range (*Masker)(nil).Find([]byte(value)) {
		if span.Kind == PrivateKey && looksRandom(value[span.Start:span.End]) {
			lines = append(lines, value[span.Start:span.End])
		}
	}
	return lines
}
