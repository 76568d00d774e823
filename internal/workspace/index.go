package workspace

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"hash"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// removeDamagedIndex removes an index whose checksum is wrong, so that the next snapshot reads every file.
// Git does not verify that checksum, and takes a truncated index for one with other entries.
func removeDamagedIndex(index string) error {
	content, err := os.ReadFile(index)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if endsWithChecksum(content, sha1.New()) || endsWithChecksum(content, sha256.New()) {
		return nil
	}
	return removeIndex(index)
}

// endsWithChecksum reports whether content ends with the hash of all before it, as gitformat-index(5) requires.
func endsWithChecksum(content []byte, algorithm hash.Hash) bool {
	end := len(content) - algorithm.Size()
	if end < 0 {
		return false
	}
	algorithm.Write(content[:end])
	return bytes.Equal(algorithm.Sum(nil), content[end:])
}

// gitIndex is a file of version 2, as gitformat-index(5) describes it.
type gitIndex struct {
	content []byte
	idSize  int
	entries []indexEntry
}

type indexEntry struct {
	path     string
	stat, id []byte // parts of the index's content
}

func (e indexEntry) hasContentOf(other indexEntry) bool {
	const modeStart, modeEnd = 24, 28
	return bytes.Equal(e.id, other.id) && bytes.Equal(e.stat[modeStart:modeEnd], other.stat[modeStart:modeEnd])
}

var errIndexFormat = errors.New("git wrote an index that deputy cannot read")

func parseIndex(content []byte, idSize int) (gitIndex, error) {
	const headerSize, statSize, flagsSize = 12, 40, 2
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
		index.entries = append(index.entries, indexEntry{path: string(path), stat: rest[:statSize], id: rest[statSize : statSize+idSize]})
		rest = rest[size:]
	}
	return index, nil
}

func (e indexEntry) setTimes(changed, modified unix.Timespec) {
	for i, number := range []int64{changed.Sec, changed.Nsec, modified.Sec, modified.Nsec} {
		binary.BigEndian.PutUint32(e.stat[4*i:], uint32(number))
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

func (w *Workspace) readIndex(file string) (gitIndex, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return gitIndex{}, err
	}
	return parseIndex(content, len(w.Base.Tree)/2)
}

// handOverStats tells another index of the checkout what the snapshots' knows of the files that both have.
// That saves the agent's first "git status" from reading every one.
func (w *Workspace) handOverStats(file string) error {
	known, err := w.readIndex(w.index())
	if err != nil {
		return err
	}
	other, err := w.readIndex(file)
	if err != nil {
		return err
	}
	rest := known.entries // both are sorted
	for _, entry := range other.entries {
		for len(rest) > 0 && rest[0].path < entry.path {
			rest = rest[1:]
		}
		if len(rest) > 0 && rest[0].path == entry.path && rest[0].hasContentOf(entry) {
			copy(entry.stat, rest[0].stat)
		}
	}
	return os.WriteFile(file, other.sealed(), 0o600)
}
