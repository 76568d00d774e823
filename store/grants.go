package store

import (
	"bytes"
	"encoding/json"

	bolt "go.etcd.io/bbolt"

	"github.com/deputy/deputy/internal/auth"
)

// AddGrant stores a grant whose name no other grant or token has.
func (db *DB) AddGrant(grant auth.Grant) error {
	return db.update(func(tx *bolt.Tx) error {
		if _, taken := named(tx, grant.Name); taken {
			return auth.ErrNameTaken
		}
		return put(tx.Bucket(grantsBucket), grant.ID, grant)
	})
}

// Grant returns the grant of an id.
func (db *DB) Grant(id string) (grant auth.Grant, found bool, err error) {
	err = db.bolt.View(func(tx *bolt.Tx) error {
		found = json.Unmarshal(tx.Bucket(grantsBucket).Get([]byte(id)), &grant) == nil // a damaged one lets nobody in
		return nil
	})
	return grant, found, err
}

// ChangeGrant changes a grant, if there is one of that id, and deletes it if no secret is left.
func (db *DB) ChangeGrant(id string, change func(*auth.Grant)) error {
	return db.update(func(tx *bolt.Tx) error {
		var grant auth.Grant
		bucket, key := tx.Bucket(grantsBucket), []byte(id)
		before := bucket.Get(key)
		if json.Unmarshal(before, &grant) != nil {
			return errUnchanged
		}
		if change(&grant); !grant.Prune() {
			return bucket.Delete(key)
		}
		after, err := json.Marshal(grant)
		switch {
		case err != nil:
			return err
		case bytes.Equal(after, before): // so a refused request costs no write
			return errUnchanged
		}
		return bucket.Put(key, after)
	})
}

// RemoveExpiredGrants deletes the expired secrets, and the grants that have no other.
func (db *DB) RemoveExpiredGrants() error {
	var ids []string
	err := db.bolt.View(func(tx *bolt.Tx) error {
		return tx.Bucket(grantsBucket).ForEach(func(id, _ []byte) error {
			ids = append(ids, string(id))
			return nil
		})
	})
	for _, id := range ids {
		if err := db.ChangeGrant(id, func(*auth.Grant) {}); err != nil {
			return err
		}
	}
	return err
}
