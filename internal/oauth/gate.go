package oauth

import (
	"crypto/rand"
	"crypto/subtle"
	"maps"
	"strings"
	"sync"
	"time"
	"unicode"
)

const (
	// The alphabet has no I, L or O, which are read as digits. Five guesses at 40 bits are hopeless.
	codeAlphabet = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
	codeLength   = 8
	codeAttempts = 5
	// consentTime is for entering the code, and again for the choices after it.
	consentTime = 10 * time.Minute
)

// gate tells the owner's browser from a stranger's, by a code that only the owner can get.
// It is all in memory: a hash of so short a code would protect nothing.
type gate struct {
	mu       sync.Mutex
	code     string
	attempts int // that are left
	expires  time.Time
	visits   map[string]*visit
}

// visit is one authorization request in one browser tab, after the right code.
type visit struct {
	expires time.Time

	mu     sync.Mutex
	answer string // where the browser was sent, so that a double click decides once
}

func (g *gate) newCode() (code string, expires time.Time) {
	chars := make([]byte, codeLength)
	rand.Read(chars)
	for i, random := range chars {
		chars[i] = codeAlphabet[int(random)%len(codeAlphabet)]
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.code, g.attempts, g.expires = string(chars), codeAttempts, wallClock().Add(consentTime)
	return g.code[:codeLength/2] + "-" + g.code[codeLength/2:], g.expires
}

// find returns the visit of a key, or nil.
func (g *gate) find(key string) *visit {
	g.mu.Lock()
	defer g.mu.Unlock()
	maps.DeleteFunc(g.visits, func(_ string, v *visit) bool { return wallClock().After(v.expires) })
	return g.visits[key]
}

// enter uses the code up and starts a visit, or returns nil.
func (g *gate) enter(key, typed string) *visit {
	code := normalizeCode(typed)
	g.mu.Lock()
	defer g.mu.Unlock()
	if v := g.visits[key]; v != nil { // a double click
		return v
	}
	if g.attempts == 0 || wallClock().After(g.expires) {
		return nil
	}
	if subtle.ConstantTimeCompare([]byte(code), []byte(g.code)) != 1 {
		g.attempts--
		return nil
	}
	if g.visits == nil {
		g.visits = map[string]*visit{}
	}
	g.attempts, g.visits[key] = 0, &visit{expires: wallClock().Add(consentTime)}
	return g.visits[key]
}

// wallClock also counts the time that the machine sleeps.
func wallClock() time.Time { return time.Now().Round(0) }

// normalizeCode reads a code as people type it: in either case, with any separators, or with a Chinese input method.
func normalizeCode(typed string) string {
	return strings.Map(func(r rune) rune {
		if r >= '！' && r <= '～' { // the full-width forms of ASCII
			r -= '！' - '!'
		}
		switch r = unicode.ToUpper(r); {
		case r == 'O':
			return '0'
		case r == 'I', r == 'L':
			return '1'
		case r == 'ー', !unicode.IsLetter(r) && !unicode.IsDigit(r): // the first is a letter that is typed as a dash
			return -1
		}
		return r
	}, typed)
}
