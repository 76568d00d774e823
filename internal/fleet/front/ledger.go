package front

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/text"
)

const ledgerFormat = "1"

var (
	metaBucket       = []byte("meta")       // "format" → ledgerFormat
	placementsBucket = []byte("placements") // a placement's name → the placement
	keysBucket       = []byte("keys")       // target \0 key → name
	runsBucket       = []byte("runs")       // run id → name
	unplacedBucket   = []byte("unplaced")   // name → name, of those that no daemon is known to have
)

func keyOf(target, key string) []byte { return []byte(target + "\x00" + key) }

// ledger keeps the placements for good, since Temporal forgets a workflow some time after its end.
type ledger struct {
	bolt *bolt.DB

	mu   sync.Mutex
	next chan struct{}
}

func openLedger(path string) (*ledger, error) {
	b, err := bolt.Open(path, 0o600, &bolt.Options{Timeout: 2 * time.Second, FreelistType: bolt.FreelistMapType})
	if err != nil {
		return nil, fmt.Errorf("cannot open %s: %w; restore it from a copy, or move it away", path, err)
	}
	err = b.Update(func(tx *bolt.Tx) error {
		for _, name := range [][]byte{metaBucket, placementsBucket, keysBucket, runsBucket, unplacedBucket} {
			if _, err := tx.CreateBucketIfNotExists(name); err != nil {
				return err
			}
		}
		if format := tx.Bucket(metaBucket).Get([]byte("format")); format != nil && string(format) != ledgerFormat {
			return fmt.Errorf("%s has the format %s, which is a newer deputy-fleet's; upgrade this one", path, text.Quote(string(format)))
		}
		return tx.Bucket(metaBucket).Put([]byte("format"), []byte(ledgerFormat))
	})
	if err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return &ledger{bolt: b, next: make(chan struct{})}, nil
}

// changed returns a channel that is closed by the next write.
func (l *ledger) changed() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.next
}

var errUnchanged = errors.New("unchanged")

func (l *ledger) write(change func(*bolt.Tx) error) error {
	if err := l.bolt.Update(change); errors.Is(err, errUnchanged) {
		return nil
	} else if err != nil {
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.next)
	l.next = make(chan struct{})
	return nil
}

// add stores a placement, unless its key or its name has one: then it returns that.
func (l *ledger) add(p placement) (placement, error) {
	err := l.write(func(tx *bolt.Tx) (err error) {
		for _, name := range [][]byte{tx.Bucket(keysBucket).Get(keyOf(p.Target, p.Key)), tx.Bucket(runsBucket).Get([]byte(p.name()))} {
			if name != nil {
				if p, err = readPlacement(tx, name); err == nil {
					err = errUnchanged
				}
				return err
			}
		}
		return storePlacement(tx, p)
	})
	return p, err
}

// update applies change, and writes the result if it returns true.
func (l *ledger) update(name string, change func(*placement) bool) (p placement, err error) {
	err = l.write(func(tx *bolt.Tx) error {
		if p, err = readPlacement(tx, []byte(name)); err != nil {
			return err
		}
		if !change(&p) {
			return errUnchanged
		}
		return storePlacement(tx, p)
	})
	return p, err
}

// remove frees the key of a request that was refused.
func (l *ledger) remove(p placement) error {
	return l.write(func(tx *bolt.Tx) error {
		name := []byte(p.name())
		err := errors.Join(tx.Bucket(placementsBucket).Delete(name), tx.Bucket(unplacedBucket).Delete(name), tx.Bucket(keysBucket).Delete(keyOf(p.Target, p.Key)))
		for _, id := range p.RunIDs {
			err = errors.Join(err, tx.Bucket(runsBucket).Delete([]byte(id)))
		}
		return err
	})
}

func (l *ledger) get(name string) (p placement, err error) {
	err = l.bolt.View(func(tx *bolt.Tx) error {
		p, err = readPlacement(tx, []byte(name))
		return err
	})
	return p, err
}

// byKey returns the placement that a key has in the first of targets that has one.
func (l *ledger) byKey(key string, targets ...string) (p placement, found bool, err error) {
	err = l.bolt.View(func(tx *bolt.Tx) error {
		for _, target := range targets {
			if name := tx.Bucket(keysBucket).Get(keyOf(target, key)); name != nil {
				p, err = readPlacement(tx, name)
				found = err == nil
				break
			}
		}
		return err
	})
	return p, found, err
}

// byRun returns at most two of the run ids that start with prefix, and the placement of the last.
func (l *ledger) byRun(prefix string) (ids []string, p placement, err error) {
	err = l.bolt.View(func(tx *bolt.Tx) error {
		c := tx.Bucket(runsBucket).Cursor()
		for id, name := c.Seek([]byte(prefix)); bytes.HasPrefix(id, []byte(prefix)) && len(ids) < 2 && err == nil; id, name = c.Next() {
			ids = append(ids, string(id))
			p, err = readPlacement(tx, name)
		}
		return err
	})
	return ids, p, err
}

// unplaced returns the placements that have a stub, less any that cannot be read.
func (l *ledger) unplaced() (all []placement, err error) {
	err = l.bolt.View(func(tx *bolt.Tx) error {
		return tx.Bucket(unplacedBucket).ForEach(func(name, _ []byte) error {
			if p, err := readPlacement(tx, name); err == nil {
				all = append(all, p)
			}
			return nil
		})
	})
	return all, err
}

func readPlacement(tx *bolt.Tx, name []byte) (p placement, err error) {
	data := tx.Bucket(placementsBucket).Get(name)
	if data == nil {
		return p, api.NoSuchRun(string(name))
	}
	if json.Unmarshal(data, &p) != nil || len(p.RunIDs) == 0 {
		return p, fmt.Errorf("the front's record of run %s is damaged; `deputy ls` on each machine shows which has the run", name)
	}
	return p, nil
}

func storePlacement(tx *bolt.Tx, p placement) error {
	name := []byte(p.name())
	data, err := json.Marshal(p)
	err = errors.Join(err, tx.Bucket(placementsBucket).Put(name, data))
	for _, id := range slices.Concat(p.RunIDs, p.Actual) {
		err = errors.Join(err, tx.Bucket(runsBucket).Put([]byte(id), name))
	}
	if p.Key != "" {
		err = errors.Join(err, tx.Bucket(keysBucket).Put(keyOf(p.Target, p.Key), name))
	}
	if p.placed() {
		return errors.Join(err, tx.Bucket(unplacedBucket).Delete(name))
	}
	return errors.Join(err, tx.Bucket(unplacedBucket).Put(name, name))
}
