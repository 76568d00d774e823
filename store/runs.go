package store

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	bolt "go.etcd.io/bbolt"

	"github.com/deputy/deputy/jobs"
)

// CreateRun stores a run, its key and its order in one transaction. If the
// project already has a run with that key, it returns that run instead.
func (db *DB) CreateRun(run jobs.Run, order []byte) (jobs.Run, error) {
	err := db.update(func(tx *bolt.Tx) error {
		earlier, err := list(tx, jobs.Filter{ProjectID: run.ProjectID, Key: run.Key, Limit: 1})
		if err != nil {
			return err
		}
		if len(earlier) > 0 {
			run = earlier[0]
			return errUnchanged
		}
		if run.Seq, err = tx.Bucket(runsBucket).NextSequence(); err != nil {
			return err
		}
		return errors.Join(
			put(tx.Bucket(runsBucket), run.ID, run),
			tx.Bucket(ordersBucket).Put([]byte(run.ID), order),
			addToIndex(tx, run, append(fixedFilters(run), stateFilters(run)...)),
		)
	})
	return run, err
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
		if run.State != before.State {
			for _, f := range stateFilters(before) {
				err = errors.Join(err, tx.Bucket(indexBucket).Delete(indexKey(f, run.Seq)))
			}
			err = errors.Join(err, addToIndex(tx, run, stateFilters(run)))
		}
		return errors.Join(err, put(tx.Bucket(runsBucket), id, run))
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

// ListRuns returns the newest runs that match, reading no others.
func (db *DB) ListRuns(f jobs.Filter) (runs []jobs.Run, err error) {
	err = db.bolt.View(func(tx *bolt.Tx) error {
		runs, err = list(tx, f)
		return err
	})
	return runs, err
}

// Order returns what CreateRun stored beside a run.
func (db *DB) Order(id string) (order []byte, err error) {
	err = db.bolt.View(func(tx *bolt.Tx) error {
		if order = bytes.Clone(tx.Bucket(ordersBucket).Get([]byte(id))); order == nil {
			return fmt.Errorf("the brief of run %s is not in the database", id)
		}
		return nil
	})
	return order, err
}

// A run is indexed under each filter that can find it. One with a key matches
// at most a run per project, so its other fields are compared instead.

func fixedFilters(run jobs.Run) []jobs.Filter {
	return []jobs.Filter{{}, {ProjectID: run.ProjectID}, {Key: run.Key}}
}

func stateFilters(run jobs.Run) []jobs.Filter {
	return []jobs.Filter{{State: string(run.State)}, {ProjectID: run.ProjectID, State: string(run.State)}}
}

func addToIndex(tx *bolt.Tx, run jobs.Run, filters []jobs.Filter) (err error) {
	for _, f := range filters {
		err = errors.Join(err, tx.Bucket(indexBucket).Put(indexKey(f, run.Seq), []byte(run.ID)))
	}
	return err
}

func indexPrefix(f jobs.Filter) []byte {
	if f.Key != "" {
		f.ProjectID, f.State = "", ""
	}
	return []byte(f.ProjectID + "\x00" + f.State + "\x00" + f.Key + "\x00")
}

// indexKey inverts the sequence number, so that walking forward meets the newest first.
func indexKey(f jobs.Filter, seq uint64) []byte {
	return binary.BigEndian.AppendUint64(indexPrefix(f), math.MaxUint64-seq)
}

func list(tx *bolt.Tx, f jobs.Filter) ([]jobs.Run, error) {
	var runs []jobs.Run
	prefix, c := indexPrefix(f), tx.Bucket(indexBucket).Cursor()
	// A Before of 0 wraps around to the highest number.
	for key, id := c.Seek(indexKey(f, f.Before-1)); bytes.HasPrefix(key, prefix) && (f.Limit == 0 || len(runs) < f.Limit); key, id = c.Next() {
		run, err := get(tx, id)
		if err != nil {
			return nil, err
		}
		if (f.ProjectID == "" || f.ProjectID == run.ProjectID) && (f.State == "" || f.State == string(run.State)) {
			runs = append(runs, run)
		}
	}
	return runs, nil
}

func get(tx *bolt.Tx, id []byte) (run jobs.Run, err error) {
	if err := json.Unmarshal(tx.Bucket(runsBucket).Get(id), &run); err != nil {
		return run, fmt.Errorf("the record of run %s is missing or damaged: %w", id, err)
	}
	return run, nil
}

func put(bucket *bolt.Bucket, key string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return bucket.Put([]byte(key), data)
}
