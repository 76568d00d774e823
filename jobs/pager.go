package jobs

import (
	"strconv"

	"github.com/deputy/deputy/internal/api"
)

// pager fills a reply from a sequence of items, up to the size limit. Its
// cursor is the number of items on earlier pages.
type pager struct {
	skip  int // items of earlier pages that are still to come
	next  int
	room  int
	taken int
	full  bool
}

// newPager starts a page whose reply, without items, is frame.
func newPager(cursor string, frame any) (*pager, error) {
	const reserve = 256 // for the cursor, the names of empty lists, and advice that depends on the page
	start, err := parseCursor(cursor)
	return &pager{skip: int(start), next: int(start), room: api.MaxReply - api.Size(frame) - reserve}, err
}

// take appends item to list if it belongs on this page, and reports whether there is room for more.
func take[T any](p *pager, list *[]T, item T) bool {
	if p.skip > 0 {
		p.skip--
		return true
	}
	if p.room -= api.Size(item) + 1; p.room < 0 && p.taken > 0 {
		p.full = true
		return false
	}
	*list = append(*list, item)
	p.next++
	p.taken++
	return true
}

func (p *pager) paging() api.Paging {
	if !p.full {
		return api.Paging{}
	}
	return api.Paging{NextCursor: strconv.Itoa(p.next), More: true}
}

func parseCursor(cursor string) (int64, error) {
	if cursor == "" {
		return 0, nil
	}
	n, err := strconv.ParseInt(cursor, 10, 64)
	if err != nil || n < 0 {
		return 0, api.BadCursor(cursor)
	}
	return n, nil
}
