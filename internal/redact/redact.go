// Package redact finds secrets and masks them, in a text, a stream or JSON. It knows a secret by
// its shape, such as a token's prefix, or by its value, learnt from the environment and from files.
package redact

import (
	"regexp"
	"sync"
)

// secretNames matches the words by which prose and commands announce a secret.
const secretNames = `(?:passw(?:or)?d|_pass|pwd|secret|token|credentials?|(?:api|access|private|secret)[ _-]?key|密码|密钥|令牌|口令)`

// Of each pattern, the groups stay and what lies between them is masked.
var broadPatterns = sync.OnceValue(func() (all []*regexp.Regexp) {
	for _, pattern := range []string{
		`()-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]*-----|$)`,
		`()\b(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|npm_|hf_|pypi-|dpy_|whsec_|AIza|AKIA|ASIA|LTAI|AKID)[\w-]{12,}`,
		`()\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*`,
		`(://[^\s/:@]*:)[^\s/@]+(@)`,
		`(?i)(\b(?:bearer|basic) )[\w.~+/=-]{16,}`,
		`(?i)(` + secretNames + `(?: is | +))["']?(?:[!-~]*\d[!-~]*[a-z]|[!-~]*[a-z][!-~]*\d)[!-~]*`, // "the token is expired" is none
		`(?i)(--` + secretNames + ` +)[!-,.-~][!-~]*`,
		`(?i)(` + secretNames + `["']?\s*(?:[:=：＝]|是|为)\s*)(?:"[^"\n]*"|'[^'\n]*'|[!-~]+)`,
	} {
		all = append(all, regexp.MustCompile(pattern))
	}
	return all
})

// Secrets masks more than a Masker does, and some harmless text too: whatever starts like a token,
// and values that the text itself calls a password or a key. It is for a short text that leaves the machine.
func Secrets(s string) string {
	for _, pattern := range broadPatterns() {
		s = pattern.ReplaceAllString(s, "${1}"+Mask+"${2}")
	}
	return (*Masker)(nil).String(s)
}
