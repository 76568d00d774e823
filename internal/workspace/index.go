package workspace

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"hash"
	"io/fs"
	"os"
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
