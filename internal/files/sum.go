package files

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
)

// Sum returns the SHA-256 of a file, or "" if there is none. A link to nothing has that of its target's
// name, so that it does not pass for deleted.
func (r Root) Sum(name string) (string, error) {
	t, err := r.Open()
	if err != nil {
		return "", err
	}
	defer t.Close()
	name, p, err := t.find(name)
	if err != nil {
		return "", err
	}
	defer p.close()
	if _, l, found := t.linkAt(name); found && p.info == nil {
		return sum([]byte(l.target)), nil
	}
	digest, err := p.sum()
	return digest, explain(name, err)
}

func (p place) sum() (string, error) {
	if p.info == nil {
		return "", nil
	}
	f, _, err := p.open()
	if err != nil {
		return "", err
	}
	defer f.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, f)
	return hex.EncodeToString(hash.Sum(nil)), err
}

func sum(data []byte) string {
	digest := sha256.Sum256(data)
	return hex.EncodeToString(digest[:])
}
