package store

import (
	"encoding/json"
	"time"

	bolt "go.etcd.io/bbolt"
)

// session is a browser that has signed in. It is stored under the hash of its secret.
type session struct {
	ExpiresAt time.Time `json:"expires_at"`
}

// isLive takes a missing or damaged session for an expired one.
func isLive(stored []byte) bool {
	var s session
	return json.Unmarshal(stored, &s) == nil && time.Now().Before(s.ExpiresAt)
}

// AddSession stores a session, and deletes the expired ones.
func (db *DB) AddSession(hash string, expiresAt time.Time) error {
	return db.update(func(tx *bolt.Tx) error {
		if _, err := removeSessions(tx, func(live bool) bool { return !live }); err != nil {
			return err
		}
		return put(tx.Bucket(sessionsBucket), hash, session{expiresAt})
	})
}

// HasSession reports whether a secret's hash is that of a session that has not expired.
func (db *DB) HasSession(hash string) (live bool, err error) {
	err = db.bolt.View(func(tx *bolt.Tx) error {
		live = isLive(tx.Bucket(sessionsBucket).Get([]byte(hash)))
		return nil
	})
	return live, err
}

// RemoveSession deletes a session, if it is there.
func (db *DB) RemoveSession(hash string) error {
	return db.update(func(tx *bolt.Tx) error {
		if tx.Bucket(sessionsBucket).Get([]byte(hash)) == nil {
			return errUnchanged
		}
		return tx.Bucket(sessionsBucket).Delete([]byte(hash))
	})
}

// RemoveSessions deletes all sessions, and counts those that had not expired.
func (db *DB) RemoveSessions() (live int, err error) {
	err = db.update(func(tx *bolt.Tx) (err error) {
		live, err = removeSessions(tx, func(bool) bool { return true })
		return err
	})
	return live, err
}

func removeSessions(tx *bolt.Tx, matches func(live bool) bool) (live int, err error) {
	bucket := tx.Bucket(sessionsBucket)
	var hashes []string // a bucket must not change while it is walked
	for hash, stored := range withPrefix(bucket, nil) {
		if isLive(stored) {
			live++
		}
		if matches(isLive(stored)) {
			hashes = append(hashes, string(hash))
		}
	}
	for _, hash := range hashes {
		if err := bucket.Delete([]byte(hash)); err != nil {
			return 0, err
		}
	}
	return live, nil
}
