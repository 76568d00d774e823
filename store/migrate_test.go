package store

import (
	"errors"
	"path/filepath"
	"slices"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/auth"
	"github.com/deputy/deputy/internal/fsutil"
	tk "github.com/deputy/deputy/internal/testkit"
)

func TestMigrationsRunTogetherAfterACopy(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	db, err := Open(path)
	tk.Check(t, err)
	defer func() { tk.Check(t, db.Close()) }()
	state := func(b *bolt.DB) (found string) {
		tk.Check(t, b.View(func(tx *bolt.Tx) error {
			found = string(tx.Bucket(metaBucket).Get(formatKey)) + string(tx.Bucket(metaBucket).Get([]byte("mark")))
			return nil
		}))
		return found
	}
	before := state(db.bolt)
	mark := func(tx *bolt.Tx) error { return tx.Bucket(metaBucket).Put([]byte("mark"), []byte(" marked")) }
	fail := func(*bolt.Tx) error { return errors.New("oops") }

	tk.Fails(t, upgrade(db.bolt, append(slices.Clip(migrations), mark, fail)), "left as it was", "oops")
	tk.Equal(t, "after a failure", state(db.bolt), before)
	tk.Check(t, upgrade(db.bolt, append(slices.Clip(migrations), mark)))
	tk.Contains(t, state(db.bolt), " marked")
	tk.Fails(t, upgrade(db.bolt, migrations), "upgrade deputy")

	copied, err := Open(path + ".format-" + before)
	tk.Check(t, err)
	tk.Equal(t, "the copy", state(copied.bolt), before)
	tk.Check(t, copied.Close())
}

func TestFormatTwoKeepsItsTokensAndGainsGrants(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	old, err := bolt.Open(path, 0o600, nil)
	tk.Check(t, err)
	tk.Check(t, old.Update(func(tx *bolt.Tx) error {
		return errors.Join(create(tx, 2), tx.DeleteBucket(grantsBucket), tx.Bucket(tokensBucket).Put([]byte("hash"), []byte(`{"name":"old","role":"reviewer"}`)))
	}))
	tk.Check(t, old.Close())

	db, err := Open(path)
	tk.Check(t, err)
	defer func() { tk.Check(t, db.Close()) }()
	tk.Check(t, db.AddGrant(auth.Grant{ID: "id", Token: api.Token{Name: "new"}}))
	tokens, err := db.Tokens()
	tk.Check(t, err)
	tk.Equal(t, "tokens", tokens, []api.Token{{Name: "new"}, {Name: "old", Role: api.Reviewer}})
	tk.Equal(t, "the copy is there", fsutil.Exists(path+".format-2"), true)
}
