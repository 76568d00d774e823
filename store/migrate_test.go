package store

import (
	"errors"
	"path/filepath"
	"slices"
	"testing"

	bolt "go.etcd.io/bbolt"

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
