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

	"github.com/deputy/deputy/jobs"
)

// CreateRuns stores runs that share a key, with their orders, in one transaction.
// If the project already has runs with that key, it returns one of those instead.
func (db *DB) CreateRuns(runs []jobs.Run) (stored []jobs.Run, err error) {
	err = db.update(func(tx *bolt.Tx) error {
		if stored = list(tx, jobs.Filter{ProjectID: runs[0].ProjectID, Key: runs[0].Key, Limit: 1}); len(stored) > 0 {
			return cmp.Or(stored[0].Damage, errUnchanged)
		}
		for _, run := range runs {
			if run.Seq, err = tx.Bucket(runsBucket).NextSequence(); err != nil {
				return err
			}
			if err := errors.Join(save(tx, &run), addToIndex(tx, run, append(fixedFilters(run), stateFilters(run)...)), db.announce(tx, &jobs.Run{}, &run)); err != nil {
				return err
			}
			stored = append(stored, run)
		}
		return nil
	})
	return stored, err
}

func save(tx *bolt.Tx, run *jobs.Run) error {
	events, order := run.TakeUnsaved()
	history := tx.Bucket(historyBucket)
	for _, event := range events {
		n, err := history.NextSequence()
		if err := errors.Join(err, history.Put(binary.BigEndian.AppendUint64([]byte(run.ID), n), event)); err != nil {
			return err
		}
	}
	if order != nil {
		if err := tx.Bucket(ordersBucket).Put([]byte(run.ID), order); err != nil {
			return err
		}
	}
	return put(tx.Bucket(runsBucket), run.ID, run)
}

// History returns a run's events, oldest first.
func (db *DB) History(id string) (events [][]byte, err error) {
	err = db.bolt.View(func(tx *bolt.Tx) error {
		for _, event := range withPrefix(tx.Bucket(historyBucket), []byte(id)) {
			events = append(events, bytes.Clone(event))
		}
		return nil
	})
	return events, err
}

// UpdateRun applies change to a run, and stores the result if it returns true.
func (db *DB) UpdateRun(id string, change func(*jobs.Run) bool) (run jobs.Run, err error) {
	err = db.update(func(tx *bolt.Tx) error {
		if run, err = get(tx, []byte(id)); err != nil {
			return err
		}
		before := run
		if !change(&run) {
			return errUnchanged
		}
		if !slices.Equal(stateFilters(run), stateFilters(before)) {
			for _, f := range stateFilters(before) {
				err = errors.Join(err, tx.Bucket(indexBucket).Delete(indexKey(f, run.Seq)))
			}
			err = errors.Join(err, addToIndex(tx, run, stateFilters(run)))
		}
		return errors.Join(err, save(tx, &run), db.announce(tx, &before, &run))
	})
	return run, err
}

// FindRuns returns at most two runs whose id starts with prefix.
func (db *DB) FindRuns(prefix string) (runs []jobs.Run, err error) {
	err = db.bolt.View(func(tx *bolt.Tx) error {
		c := tx.Bucket(runsBucket).Cursor()
		for id, _ := c.Seek([]byte(prefix)); id != nil && bytes.HasPrefix(id, []byte(prefix)) && len(runs) < 2; id, _ = c.Next() {
			run, err := get(tx, id)
			if err != nil {
				return err
			}
			runs = append(runs, run)
		}
		return nil
	})
	return runs, err
}

// ListRuns returns the newest runs that match, reading no others. A damaged one has only its id, its number and Damage.
func (db *DB) ListRuns(f jobs.Filter) (runs []jobs.Run, err error) {
	err = db.bolt.View(func(tx *bolt.Tx) error {
		runs = list(tx, f)
		return nil
	})
	return runs, err
}

// HasRun reports whether there is a record, readable or not.
func (db *DB) HasRun(id string) (found bool, err error) {
	err = db.bolt.View(func(tx *bolt.Tx) error {
		found = tx.Bucket(runsBucket).Get([]byte(id)) != nil
		return nil
	})
	return found, err
}

// Order returns what is stored beside a run.
func (db *DB) Order(id string) (order []byte, err error) {
	err = db.bolt.View(func(tx *bolt.Tx) error {
		if order = bytes.Clone(tx.Bucket(ordersBucket).Get([]byte(id))); order == nil {
			return fmt.Errorf("the brief of run %s is not in the database", id)
		}
		return nil
	})
	return order, err
}

func get(tx *bolt.Tx, id []byte) (run jobs.Run, err error) {
	err = json.Unmarshal(tx.Bucket(runsBucket).Get(id), &run)
	if err == nil && (run.ID != string(id) || run.Round != len(run.Earlier)+1) {
		err = errors.New("it does not add up")
	}
	if err != nil {
		return run, fmt.Errorf("the record of run %s is damaged (%w); its diff and logs are in the state folder, below runs, and a backup may have the record", id, err)
	}
	return run, nil
}
