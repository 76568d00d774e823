package workspace

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// clockLag is how far the time that the kernel gives a file may be behind the clock.
const clockLag = 20 * time.Millisecond

// SetTimes dates a new checkout's files for tools such as make and Cargo, which trust a product that is
// newer than its source. A file that is the same as the user's gets the user's time, and any other the present.
// Products of the tree builtFrom may be in sight as well, and of trees that differ from that in others:
// a file that differs in any of those gets the present too.
func (w *Workspace) SetTimes(ctx context.Context, builtFrom string, others []string) error {
	if w.Base.Tree == "" { // a commit's files are as new as they can be
		return nil
	}
	sinceOrigin, err := w.Differences(ctx, w.Origin, w.Base.Tree)
	if err != nil {
		return err
	}
	sinceBuilt, unknown := w.Differences(ctx, cmp.Or(builtFrom, w.Base.Tree), w.Base.Tree)
	differs := map[string]bool{}
	for _, path := range slices.Concat(sinceOrigin, sinceBuilt, others) {
		differs[path] = true
	}
	content, err := os.ReadFile(w.index())
	if err != nil {
		return err
	}
	index, err := parseIndex(content, len(w.Base.Tree)/2)
	if err != nil {
		return err
	}
	var workers sync.WaitGroup
	for some := range slices.Chunk(index.entries, len(index.entries)/runtime.NumCPU()+1) {
		workers.Go(func() {
			for _, entry := range some {
				w.setTime(entry, differs[entry.path] || unknown != nil)
			}
		})
	}
	workers.Wait()
	// Left to itself, git would read every file again to see that it has not changed.
	return os.WriteFile(w.index(), index.sealed(), 0o600)
}

func (w *Workspace) setTime(entry indexEntry, differs bool) {
	var stat unix.Stat_t
	modified := unix.NsecToTimespec(time.Now().UnixNano())
	if !differs && unix.Lstat(filepath.Join(w.Source, entry.path), &stat) == nil {
		if untouched := time.Unix(stat.Ctim.Unix()).Before(w.OriginAt.Add(-clockLag)); untouched {
			modified = stat.Mtim
		}
	}
	file := filepath.Join(w.Root, entry.path)
	if unix.UtimesNanoAt(unix.AT_FDCWD, file, []unix.Timespec{modified, modified}, unix.AT_SYMLINK_NOFOLLOW) == nil && unix.Lstat(file, &stat) == nil {
		entry.setTimes(stat.Ctim, stat.Mtim)
	}
}

// gitIndex is a file of version 2, as gitformat-index(5) describes it.
type gitIndex struct {
	content []byte
	idSize  int
	entries []indexEntry
}

type indexEntry struct {
	path  string
	times []byte // a part of the index's content
}

var errIndexFormat = errors.New("git wrote an index that deputy cannot read")

func parseIndex(content []byte, idSize int) (gitIndex, error) {
	const headerSize, timesSize, statSize, flagsSize = 12, 16, 40, 2
	index := gitIndex{content: content, idSize: idSize}
	if len(content) < headerSize+idSize || !bytes.HasPrefix(content, []byte("DIRC\x00\x00\x00\x02")) {
		return index, errIndexFormat
	}
	rest, pathStart := content[headerSize:len(content)-idSize], statSize+idSize+flagsSize
	for range binary.BigEndian.Uint32(content[8:]) {
		path, _, ended := bytes.Cut(rest[min(pathStart, len(rest)):], []byte{0})
		size := (pathStart + len(path) + 8) &^ 7 // one to eight NULs make it a multiple of eight
		if !ended || size > len(rest) {
			return index, errIndexFormat
		}
		index.entries = append(index.entries, indexEntry{path: string(path), times: rest[:timesSize]})
		rest = rest[size:]
	}
	return index, nil
}

func (e indexEntry) setTimes(changed, modified unix.Timespec) {
	for i, number := range []int64{changed.Sec, changed.Nsec, modified.Sec, modified.Nsec} {
		binary.BigEndian.PutUint32(e.times[4*i:], uint32(number))
	}
}

// sealed returns the content with a new checksum.
func (i gitIndex) sealed() []byte {
	hash := sha1.New()
	if i.idSize == sha256.Size {
		hash = sha256.New()
	}
	body := i.content[:len(i.content)-i.idSize]
	hash.Write(body)
	return hash.Sum(body)
}
