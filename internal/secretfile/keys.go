package secretfile

import (
	"bytes"

	"github.com/deputy/deputy/internal/lazy"
)

// MaxKeyStart is the most text that HoldsKey needs to see of a key.
const MaxKeyStart = 2048

// What may lie between a key's mark and its body: quotes, escapes and comment marks, and fields such as DEK-Info.
const (
	keyGap    = `(?:\\+[nr]|[\s"'\x60+,\\#*/>])*`
	keyFields = `(?:[A-Za-z-]+: [^\n\\]*` + keyGap + `)*`
)

// keyStart matches from a key's mark into its body, however that is quoted or
// indented. Code and prose that only name the mark do not match.
var keyStart = lazy.Regexp(`^(?:PRIVATE KEY(?: BLOCK)? ?-{4,5}` + keyGap + keyFields + `[A-Za-z0-9+/]{40}|PuTTY-User-Key-File-\d: \S+\s+Encryption:|AGE-SECRET-KEY-1[A-Z0-9]{40})`)

// HoldsKey reports whether decoded text has a private key in it.
func HoldsKey(content []byte) bool {
	for _, mark := range []string{"PRIVATE KEY", "PuTTY-User-Key-File-", "AGE-SECRET-KEY-1"} {
		for rest := content; ; rest = rest[len(mark):] {
			at := bytes.Index(rest, []byte(mark))
			if at < 0 {
				break
			}
			if rest = rest[at:]; keyStart().Match(rest[:min(len(rest), MaxKeyStart)]) {
				return true
			}
		}
	}
	return false
}
