package redact

import (
	"bytes"
	"sync"

	"github.com/deputy/deputy/internal/lazy"
)

// shape is a kind of secret that is told by its start. It is narrow, since it is looked for in all code and prose.
type shape struct {
	kind     string
	prefixes string // parted by |
	// find is given the places of the prefix, and of the body that follows it.
	find func(s *scanner, shape *shape, text []byte, prefix, body int) Span
}

var shapes = sync.OnceValue(func() []shape {
	return []shape{
		{"a GitHub token", "ghp_|gho_|ghu_|ghr_", token("", `^\w{30}`)},
		{"a GitHub token", "github_pat_|ghs_", token("_.-", `[A-Za-z0-9]{20}`)},
		{"a GitLab token", "glpat-|gldt-|glrt-|glptt-", token("_.-", `^[\w-]{20}`)},
		{"an Anthropic key", "sk-ant-", token("_-", `^.{20}`)},
		{"an OpenAI key", "sk-proj-|sk-svcacct-|sk-admin-", token("_-", `^.{20}`)},
		{"an API key", "sk-", token("_-", `[A-Za-z0-9]{20}`)},
		{"an AWS access key", "AKIA|ASIA", token("", `^[A-Z0-9]{16}$`)},
		{"a Slack token", "xoxb-|xoxp-|xoxa-|xoxr-|xoxs-|xoxe-|xapp-", token("-", `^\d.{17}`)},
		{"a Slack webhook", "hooks.slack.com/services/", token("/", `^T\w+/B\w+/\w{20}`)},
		{"a Google API key", "AIza", token("_-", `^.{33,40}$`)},
		{"a Google token", "ya29.|GOCSPX-", token("_.-", `^.{24}`)},
		{"a Stripe key", "sk_live_|sk_test_|rk_live_|rk_test_|whsec_", token("", `^.{20}`)},
		{"an npm token", "npm_", token("", `^.{36}`)},
		{"a PyPI token", "pypi-AgE", token("_-", `^.{50}`)},
		{"a Hugging Face token", "hf_", token("", `^.{34}`)},
		{"an Alibaba Cloud key", "LTAI", token("", `^.{12,26}$`)},
		{"a Tencent Cloud key", "AKID", token("", `^.{32}$`)},
		{"a Docker token", "dckr_pat_", token("_-", `^.{24}`)},
		{"a SendGrid key", "SG.", token("_.-", `^[\w-]{22}\.[\w-]{43}$`)},
		{"an API key", "gsk_|xai-|dop_v1_|shpat_|lin_api_", token("", `^.{32}`)},
		{"an age key", "AGE-SECRET-KEY-1", token("", `^.{58}`)},
		{"a token of deputy", "dpy_", token(".-", `[A-Z2-7]{26}`)},
		{"a JSON Web Token", "eyJ", token("_.-", `^[\w-]{8,}\.(eyJ[\w-]{8}|[\w-]*\.[\w-]{16})`)},
		{"a bearer token", "Bearer |bearer ", bearer},
		{"a password in a URL", "://", userInfo},
		{PrivateKey, "BEGIN ", beginKey},
		{PrivateKey, "-END ", endKey},
	}
})

// token finds a word whose body, of letters, digits and the given characters, matches a pattern.
// One that runs on from other output counts if its prefix, such as ghp_, is rare and its body is random.
func token(characters, pattern string) func(*scanner, *shape, []byte, int, int) Span {
	const shortestBody = 12
	belongs := alphanumericOr(characters)
	valid := lazy.Regexp(pattern)
	return func(s *scanner, shape *shape, text []byte, prefix, start int) Span {
		glued, rare := !startsWord(text, prefix), start-prefix > leadSize && !isAlphanumeric(text[start-1])
		if (glued && !rare) || restOfEscape(text, prefix) > 0 {
			return Span{}
		}
		body := bytes.TrimRight(text[start:s.run(text, start, maxToken, belongs)], ".")
		if s.starved || len(body) < shortestBody || len(bytes.Trim(body, "xX_-")) == 0 || !valid().Match(body) || (glued && !looksRandom(string(body))) {
			return Span{}
		}
		return Span{prefix, start + len(body), shape.kind}
	}
}

func bearer(s *scanner, shape *shape, text []byte, _, start int) Span {
	body := bytes.TrimRight(text[start:s.run(text, start, maxToken, alphanumericOr(tokenPunctuation))], ".")
	if s.starved || !looksRandom(string(body)) {
		return Span{}
	}
	return Span{start, start + len(body), shape.kind}
}

// userInfo takes the user's name too, which may be a token.
func userInfo(s *scanner, shape *shape, text []byte, _, start int) Span {
	const longest = 512
	end := s.run(text, start, longest, alphanumericOr("_.~%!*+=^:-")) // not & or $, or a command could hide in a mask
	if end == len(text) || text[end] != '@' {
		return Span{}
	}
	_, password, _ := bytes.Cut(text[start:end], []byte(":"))
	if len(password) < len(Mask) || password[0] == '%' || !mixesLettersAndDigits(string(password)) {
		return Span{}
	}
	return Span{start, end, shape.kind}
}
