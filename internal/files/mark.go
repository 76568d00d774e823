package files

import (
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/deputy/deputy/internal/api"
)

// mark is where a search goes on. As text it is a cursor.
type mark struct {
	query string // the start of a hash of pattern and glob
	path  string
	// Within a file: the version, a chunk's offset and first line, and the last line that is dealt with.
	changed, offset int64
	line, done      int
}

const markFormat = "%s %d %d %d %d"

func (m mark) String() string {
	return base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, markFormat+"/%s", m.query, m.changed, m.offset, m.line, m.done, m.path))
}

func parseMark(cursor, query string) (mark, error) {
	m := mark{query: query}
	if cursor == "" {
		return m, nil
	}
	data, err := base64.RawURLEncoding.DecodeString(cursor)
	numbers, file, _ := strings.Cut(string(data), "/")
	_, errNumbers := fmt.Sscanf(numbers, markFormat, &m.query, &m.changed, &m.offset, &m.line, &m.done)
	if m.path = file; err != nil || errNumbers != nil || m.query != query || m.offset < 0 {
		return m, api.BadCursor(cursor)
	}
	return m, nil
}
