package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"

	bolt "go.etcd.io/bbolt"

	"github.com/deputy/deputy/jobs"
)

// A run is indexed under each filter that can find it. One with a key matches
// only a dispatch per project, so its other fields are compared instead.

func fixedFilters(run jobs.Run) []jobs.Filter {
	return []jobs.Filter{{}, {ProjectID: run.ProjectID}, {Key: run.Key}}
}

func stateFilters(run jobs.Run) []jobs.Filter {
	filters := []jobs.Filter{{State: string(run.State)}, {ProjectID: run.ProjectID, State: string(run.State)}}
	if run.State.Done() && !run.Tidy {
		filters = append(filters, jobs.Filter{Untidy: true})
	}
	return filters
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
	} else if f.Untidy {
		f.ProjectID, f.State = "", "untidy"
	}
	return []byte(f.ProjectID + "\x00" + f.State + "\x00" + f.Key + "\x00")
}

// indexKey inverts the sequence number, so that walking forward meets the newest first.
func indexKey(f jobs.Filter, seq uint64) []byte {
	return binary.BigEndian.AppendUint64(indexPrefix(f), math.MaxUint64-seq)
}

func list(tx *bolt.Tx, f jobs.Filter) []jobs.Run {
	var runs []jobs.Run
	prefix, c := indexPrefix(f), tx.Bucket(indexBucket).Cursor()
	// A Before of 0 wraps around to the highest number.
	for key, id := c.Seek(indexKey(f, f.Before-1)); bytes.HasPrefix(key, prefix) && (f.Limit == 0 || len(runs) < f.Limit); key, id = c.Next() {
		run, err := get(tx, id)
		if err != nil {
			runs = append(runs, jobs.Run{ID: string(id), Seq: math.MaxUint64 - binary.BigEndian.Uint64(key[len(prefix):]), Damage: err})
		} else if (f.ProjectID == "" || f.ProjectID == run.ProjectID) && (f.State == "" || f.State == string(run.State)) {
			runs = append(runs, run)
		}
	}
	return runs
}
