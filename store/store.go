// Package store keeps runs, and all else that the daemon remembers, in bbolt. Values are JSON.
//
//	meta    "format" → the format version; "restored" in a backup
//	runs    run id → the run; its sequence numbers them
//	orders  run id → the brief and settings, which can be large
//	index   project \0 state \0 key \0 sequence number → run id
//	history run id, number → an event of the run
//	tokens  hash of the secret → the token
//	grants  grant id → what an OAuth client may do, and the hashes of its secrets
//
//	sessions      hash of a browser's secret → its expiry
//	outbox        see outbox.go
//	subscriptions subscription id → a client's callback and filters
//	schedules     name → the schedule
package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/deputy/deputy/internal/crash"
	"github.com/deputy/deputy/internal/notify"
)

var (
	metaBucket    = []byte("meta")
	runsBucket    = []byte("runs")
	ordersBucket  = []byte("orders")
	indexBucket   = []byte("index")
	historyBucket = []byte("history")
	tokensBucket  = []byte("tokens")
	grantsBucket  = []byte("grants")

	sessionsBucket      = []byte("sessions")
	outboxBucket        = []byte("outbox")
	subscriptionsBucket = []byte("subscriptions")
	schedulesBucket     = []byte("schedules")

	formatKey = []byte("format")
)

// DB is an open database. Only one process can have it open.
type DB struct {
	bolt     *bolt.DB
	notifier *notify.Notifier
}

// Open opens the database at path, creating it if need be.
func Open(path string) (*DB, error) {
	// The default freelist stays sorted. The hashmap is sorted anew at each commit, which takes a millisecond after a large one.
	b, err := bolt.Open(path, 0o600, &bolt.Options{Timeout: 2 * time.Second})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, fmt.Errorf("%s is open in another process; end that one first", path)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w; restore it from a backup, or move it away to start afresh", path, err)
	}
	if err := upgrade(b, migrations); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), b.Close())
	}
	return &DB{bolt: b}, nil
}

// Close closes the database.
func (db *DB) Close() error { return db.bolt.Close() }

// errUnchanged ends a transaction that has nothing to commit, which saves two fsyncs.
var errUnchanged = errors.New("unchanged")

func (db *DB) update(change func(*bolt.Tx) error) error {
	err := db.bolt.Update(change)
	if errors.Is(err, errUnchanged) {
		return nil
	}
	crash.Point("committed")
	return err
}

// withPrefix yields a bucket's entries whose keys start with prefix, in order.
func withPrefix(bucket *bolt.Bucket, prefix []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		c := bucket.Cursor()
		for key, value := c.Seek(prefix); key != nil && bytes.HasPrefix(key, prefix); key, value = c.Next() {
			if !yield(key, value) {
				return
			}
		}
	}
}

func put(bucket *bolt.Bucket, key string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return bucket.Put([]byte(key), data)
}
