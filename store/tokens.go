package store

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"slices"

	bolt "go.etcd.io/bbolt"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/auth"
)

// AddToken stores a token under the hash of its secret.
func (db *DB) AddToken(hash string, token api.Token) error {
	return db.update(func(tx *bolt.Tx) error {
		if _, taken := named(tx, token.Name); taken {
			return auth.ErrNameTaken
		}
		return put(tx.Bucket(tokensBucket), hash, token)
	})
}

// Token returns the token whose secret has a hash.
func (db *DB) Token(hash string) (token api.Token, found bool, err error) {
	err = db.bolt.View(func(tx *bolt.Tx) error {
		data := tx.Bucket(tokensBucket).Get([]byte(hash))
		if found = data != nil; !found {
			return nil
		}
		return json.Unmarshal(data, &token)
	})
	return token, found, err
}

// Tokens returns all tokens and those of the grants, by name.
func (db *DB) Tokens() (tokens []api.Token, err error) {
	err = db.bolt.View(func(tx *bolt.Tx) error {
		for _, token := range allTokens(tx) {
			tokens = append(tokens, token)
		}
		return nil
	})
	slices.SortFunc(tokens, func(a, b api.Token) int { return cmp.Compare(a.Name, b.Name) })
	return tokens, err
}

// RemoveToken deletes the token or grant of a name.
func (db *DB) RemoveToken(name string) (found bool, err error) {
	err = db.update(func(tx *bolt.Tx) error {
		var at place
		if at, found = named(tx, name); !found {
			return errUnchanged
		}
		return at.bucket.Delete(at.key)
	})
	return found, err
}

type place struct {
	bucket *bolt.Bucket
	key    []byte
}

func named(tx *bolt.Tx, name string) (at place, found bool) {
	for at, token := range allTokens(tx) {
		if token.Name == name {
			return at, true
		}
	}
	return place{}, false
}

// allTokens reads both buckets alike, since a grant's record has the fields of a token.
func allTokens(tx *bolt.Tx) iter.Seq2[place, api.Token] {
	return func(yield func(place, api.Token) bool) {
		for _, bucket := range []*bolt.Bucket{tx.Bucket(tokensBucket), tx.Bucket(grantsBucket)} {
			for key, data := range withPrefix(bucket, nil) {
				var token api.Token
				if json.Unmarshal(data, &token) != nil { // it lets nobody in, and under this name it can be revoked
					token = api.Token{Name: fmt.Sprintf("damaged-%.4x", key)}
				}
				if !yield(place{bucket, key}, token) {
					return
				}
			}
		}
	}
}
