package round

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"

	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/fsutil"
)

// Change is a line of FilesFile: a changed file and where its part of PatchFile lies.
type Change struct {
	facts.File
	Start int64 `json:"start"`
	End   int64 `json:"end"`
}

// WriteRecords stores a list as JSON lines, so that it can be read a part at a time.
func WriteRecords[T any](path string, records []T) error {
	if len(records) == 0 {
		return nil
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

// Records reads a list, less its first skip records. No file is an empty list.
func Records[T any](path string, skip int) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		f, err := os.Open(path)
		if err != nil {
			if !errors.Is(err, fs.ErrNotExist) {
				yield(none, err)
			}
			return
		}
		defer f.Close()
		lines := bufio.NewScanner(f)
		for n := 0; lines.Scan(); n++ {
			if n < skip {
				continue
			}
			var record T
			err := json.Unmarshal(lines.Bytes(), &record)
			if !yield(record, err) {
				return
			}
		}
		if lines.Err() != nil {
			yield(none, lines.Err())
		}
	}
}
