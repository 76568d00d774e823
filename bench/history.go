//go:build linux

package main

import (
	"bytes"
	"os"
	"slices"
	"syscall"

	"github.com/google/uuid"
	bolt "go.etcd.io/bbolt"

	"github.com/deputy/deputy/internal/home"
	"github.com/deputy/deputy/store"
)

// untidy is how many of the earlier runs are recent enough that the reaper still watches over them.
const untidy = 1000

// withHistory gives a daemon total runs: one real, and the others copies of its
// record, brief and events, each with an empty folder. It returns the real one.
func (d *deputy) withHistory(total int) (id string) {
	id, _ = d.dispatch(inPlace)
	d.finish(id)
	d.stop()
	h := home.At(d.state)
	copies := copyRuns(h, id, total-1)
	copyBriefsAndEvents(h, id, copies)
	for _, other := range copies {
		check(os.Mkdir(h.RunDir(other), 0o700))
	}
	syscall.Sync()
	d.start()
	return id
}

const batchSize = 2000

func copyRuns(h home.Home, id string, count int) (ids []string) {
	db := must(store.Open(h.Database()))
	defer func() { check(db.Close()) }()
	runs := slices.Repeat(must(db.FindRuns(id)), count)
	for i := range runs {
		runs[i].ID, runs[i].Key, runs[i].Tidy = uuid.NewString(), uuid.NewString(), i < count-untidy
		ids = append(ids, runs[i].ID)
	}
	for batch := range slices.Chunk(runs, batchSize) {
		must(db.CreateRuns(batch))
	}
	return ids
}

func copyBriefsAndEvents(h home.Home, id string, copies []string) {
	db := must(bolt.Open(h.Database(), 0o600, nil))
	defer func() { check(db.Close()) }()
	for batch := range slices.Chunk(copies, batchSize) {
		check(db.Update(func(tx *bolt.Tx) error {
			for _, bucket := range []*bolt.Bucket{tx.Bucket([]byte("orders")), tx.Bucket([]byte("history"))} {
				entries, c := map[string][]byte{}, bucket.Cursor()
				for key, value := c.Seek([]byte(id)); bytes.HasPrefix(key, []byte(id)); key, value = c.Next() {
					entries[string(key[len(id):])] = bytes.Clone(value)
				}
				for _, other := range batch {
					for suffix, value := range entries {
						check(bucket.Put([]byte(other+suffix), value))
					}
				}
			}
			return nil
		}))
	}
}
