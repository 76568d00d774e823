package round

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"iter"
	"math"
	"os"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
)

// Change is a changed file, and where its part of a patch lies.
type Change struct {
	facts.File
	Start int64 `json:"start"`
	End   int64 `json:"end"`
}

// WriteRecords stores a list as JSON lines, so that it can be read a part at a time.
func WriteRecords[T any](path string, records []T) error {
	if len(records) == 0 {
		return fsutil.RemoveFile(path)
	}
	return fsutil.WriteStream(path, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		for _, record := range records {
			if err := encoder.Encode(record); err != nil {
				return err
			}
		}
		return nil
	})
}

// Record is an item of a list, with the bytes that it takes in the file.
type Record[T any] struct {
	Item T
	Size int64
}

// Records reads a list from a byte offset. No file is an empty list.
func Records[T any](path string, offset int64) iter.Seq2[Record[T], error] {
	return func(yield func(Record[T], error) bool) {
		f, err := os.Open(path)
		if err != nil {
			if !errors.Is(err, fs.ErrNotExist) {
				yield(Record[T]{}, err)
			}
			return
		}
		defer f.Close()
		lines := bufio.NewScanner(io.NewSectionReader(f, offset, math.MaxInt64-offset))
		for lines.Scan() {
			record := Record[T]{Size: int64(len(lines.Bytes())) + 1}
			err := json.Unmarshal(lines.Bytes(), &record.Item)
			if !yield(record, err) {
				return
			}
		}
		if lines.Err() != nil {
			yield(Record[T]{}, lines.Err())
		}
	}
}
