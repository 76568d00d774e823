package files

import (
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/deputy/deputy/internal/api"
)

// searchCursor is where a search goes on.
type searchCursor struct {
	query string // the start of a hash of pattern and glob
	path  string
	// Within a file: the version, a chunk's offset and first line, and the last line that is dealt with.
	changed, offset int64
	line, done      int
}

const searchCursorFormat = "%s %d %d %d %d"

func (c searchCursor) String() string {
	return base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, searchCursorFormat+"/%s", c.query, c.changed, c.offset, c.line, c.done, c.path))
}

func parseSearchCursor(cursor, query string) (searchCursor, error) {
	c := searchCursor{query: query}
	if cursor == "" {
		return c, nil
	}
	data, err := base64.RawURLEncoding.DecodeString(cursor)
	numbers, file, _ := strings.Cut(string(data), "/")
	_, errNumbers := fmt.Sscanf(numbers, searchCursorFormat, &c.query, &c.changed, &c.offset, &c.line, &c.done)
	if c.path = file; err != nil || errNumbers != nil || c.query != query || c.offset < 0 {
		return c, api.BadCursor(cursor)
	}
	return c, nil
}
