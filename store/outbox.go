package store

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	bolt "go.etcd.io/bbolt"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/notify"
	"github.com/deputy/deputy/jobs"
)

// The outbox holds deliveries:
//
//	"p" recipient \0 sequence number → one that is pending
//	"g" sequence number              → one that was given up

var givenUpPrefix = []byte("g")

func pendingPrefix(to string) []byte { return []byte("p" + to + "\x00") }

func deliveryKey(d notify.Delivery) []byte {
	prefix := pendingPrefix(d.To)
	if d.GivenUp {
		prefix = bytes.Clone(givenUpPrefix)
	}
	return binary.BigEndian.AppendUint64(prefix, d.Seq)
}

// AnnounceTo makes each change of a run put its notice into n's outbox. It is called before any run changes.
func (db *DB) AnnounceTo(n *notify.Notifier) { db.notifier = n }

// announce is part of the transaction that changes the run, so there is never the one without the other.
func (db *DB) announce(tx *bolt.Tx, before, run *jobs.Run) error {
	notice, worthIt := run.NoticeSince(before)
	// The runs that a restore writes off were announced when they really ended.
	if !worthIt || db.notifier == nil || tx.Bucket(metaBucket).Get(restoredKey) != nil {
		return nil
	}
	return db.address(tx, notice)
}

// Announce puts a notice from another machine into the outbox.
func (db *DB) Announce(notice api.Notice) error {
	return db.update(func(tx *bolt.Tx) error { return db.address(tx, notice) })
}

func (db *DB) address(tx *bolt.Tx, notice api.Notice) error {
	deliveries := db.notifier.Address(notice, subscriptions(tx))
	for _, d := range deliveries {
		tx.OnCommit(func() { db.notifier.Wake(d.To) })
	}
	return addDeliveries(tx.Bucket(outboxBucket), deliveries)
}

func addDeliveries(outbox *bolt.Bucket, deliveries []notify.Delivery) (err error) {
	for _, d := range deliveries {
		if d.Seq == 0 {
			if d.Seq, err = outbox.NextSequence(); err != nil {
				return err
			}
		}
		if err := errors.Join(put(outbox, string(deliveryKey(d)), d), trimPending(outbox, d.To)); err != nil {
			return err
		}
	}
	for _, key := range surplus(outbox, givenUpPrefix, notify.MaxGivenUp) {
		err = errors.Join(err, outbox.Delete(key))
	}
	return err
}

// trimPending gives up the oldest deliveries of a recipient that has too many.
func trimPending(outbox *bolt.Bucket, to string) (err error) {
	for _, key := range surplus(outbox, pendingPrefix(to), notify.MaxPending) {
		if d, ok := decodeDelivery(key, outbox.Get(key)); ok {
			d.GivenUp, d.Problem = true, fmt.Sprintf("%d newer notices were waiting", notify.MaxPending)
			err = errors.Join(err, put(outbox, string(deliveryKey(d)), d))
		}
		err = errors.Join(err, outbox.Delete(key))
	}
	return err
}

// surplus returns the keys with a prefix, but for the last keep.
func surplus(bucket *bolt.Bucket, prefix []byte, keep int) (keys [][]byte) {
	for key := range withPrefix(bucket, prefix) {
		keys = append(keys, bytes.Clone(key))
	}
	return keys[:max(0, len(keys)-keep)]
}

func decodeDelivery(key, data []byte) (d notify.Delivery, ok bool) {
	err := json.Unmarshal(data, &d)
	return d, err == nil && bytes.Equal(key, deliveryKey(d))
}

// Deliveries returns the whole outbox, oldest first.
func (db *DB) Deliveries() ([]notify.Delivery, error) {
	all, err := db.deliveries(nil)
	slices.SortFunc(all, func(a, b notify.Delivery) int { return cmp.Compare(a.Seq, b.Seq) })
	return all, err
}

// Pending returns what is still to be sent to a recipient, oldest first.
func (db *DB) Pending(to string) ([]notify.Delivery, error) { return db.deliveries(pendingPrefix(to)) }

func (db *DB) deliveries(prefix []byte) (found []notify.Delivery, err error) {
	err = db.bolt.View(func(tx *bolt.Tx) error {
		for key, data := range withPrefix(tx.Bucket(outboxBucket), prefix) {
			if d, ok := decodeDelivery(key, data); ok { // a damaged one must not hold up the rest
				found = append(found, d)
			}
		}
		return nil
	})
	return found, err
}

// ReplaceDelivery puts any number of deliveries in the place of one, if that is still there.
func (db *DB) ReplaceDelivery(old notify.Delivery, with ...notify.Delivery) error {
	return db.update(func(tx *bolt.Tx) error {
		outbox := tx.Bucket(outboxBucket)
		if outbox.Get(deliveryKey(old)) == nil {
			return errUnchanged
		}
		return errors.Join(outbox.Delete(deliveryKey(old)), addDeliveries(outbox, with))
	})
}
