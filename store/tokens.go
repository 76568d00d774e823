package store

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	bolt "go.etcd.io/bbolt"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/auth"
)

// AddToken stores a token under the hash of its secret.
func (db *DB) AddToken(hash string, token api.Token) error {
	return db.update(func(tx *bolt.Tx) error {
		switch existing, err := hashOf(tx, token.Name); {
		case err != nil:
			return err
		case existing != "":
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

// Tokens returns all tokens, by name.
func (db *DB) Tokens() (tokens []api.Token, err error) {
	err = db.bolt.View(func(tx *bolt.Tx) error {
		byHash, err := allTokens(tx)
		tokens = slices.SortedFunc(maps.Values(byHash), func(a, b api.Token) int { return cmp.Compare(a.Name, b.Name) })
		return err
	})
	return tokens, err
}

// RemoveToken deletes the token of a name.
func (db *DB) RemoveToken(name string) (found bool, err error) {
	err = db.update(func(tx *bolt.Tx) error {
		hash, err := hashOf(tx, name)
		if found = hash != ""; !found {
			return cmp.Or(err, errUnchanged)
		}
		return tx.Bucket(tokensBucket).Delete([]byte(hash))
	})
	return found, err
}

func hashOf(tx *bolt.Tx, name string) (string, error) {
	byHash, err := allTokens(tx)
	for hash, token := range byHash {
		if token.Name == name {
			return hash, nil
		}
	}
	return "", err
}

func allTokens(tx *bolt.Tx) (map[string]api.Token, error) {
	byHash := map[string]api.Token{}
	err := tx.Bucket(tokensBucket).ForEach(func(hash, data []byte) error {
		var token api.Token
		if json.Unmarshal(data, &token) != nil { // it lets nobody in, and under this name it can be revoked
			token = api.Token{Name: fmt.Sprintf("damaged-%.4x", hash)}
		}
		byHash[string(hash)] = token
		return nil
	})
	return byHash, err
}
