package files

import (
	"context"
	"encoding/base64"
	"errors"
	"io/fs"
	"path"
	"strings"
	"time"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/redact"
	"github.com/deputy/deputy/internal/text"
)

const maxUnsearched = 5

// cursorRoom is what a page keeps free for the path in its cursor.
func cursorRoom() int { return base64.RawURLEncoding.EncodedLen(maxPath) }

// Search asks for a page of matches.
type Search struct {
	api.SearchFilesRequest
	// Deadline is when to stop with a cursor. A page always gets a step further than the last.
	Deadline time.Time
	// Folder is put before the paths of the reply.
	Folder string
	Note   string
}

// searcher fills one page.
type searcher struct {
	Search
	pattern    *pattern // nil to list files
	secrets    *redact.Masker
	from, at   searchCursor
	reply      api.Matches
	room       int
	advanced   bool
	files      int
	err        error
	raw, lower []byte // reused from file to file
}

// Search returns a page of the lines or files that match, in the order of their paths.
func (r Root) Search(ctx context.Context, req Search) (api.Matches, error) {
	s, err := newSearcher(req)
	if err != nil {
		return api.Matches{}, err
	}
	s.secrets = r.Secrets
	t, err := r.Open()
	if err != nil {
		return api.Matches{}, err
	}
	defer t.Close()
	selected, err := t.selectFiles(req.Glob)
	if err != nil {
		return api.Matches{}, err
	}
	w := walker{Tree: t, only: selected.base, wants: selected.has, unreadable: s.unsearched, visit: func(p place) error { return s.visit(ctx, p) }}
	if err := errors.Join(w.run(ctx, s.from.path), s.err); err != nil {
		return api.Matches{}, err
	}
	s.reply.Next = s.advice()
	return s.reply, nil
}

func newSearcher(req Search) (s *searcher, err error) {
	s = &searcher{Search: req, reply: api.Matches{Matches: []api.Match{}, Note: req.Note}}
	if req.Pattern == "" && req.Glob == "" {
		return nil, api.Errorf(api.InvalidArgument, "give a pattern to find lines, a glob to list files, or both")
	}
	if req.Pattern != "" {
		if s.pattern, err = compilePattern(req.Pattern); err != nil {
			return nil, err
		}
		s.reply.Note = strings.TrimSpace(req.Note + " " + s.pattern.note)
	}
	s.room = api.MaxReply - api.Size(s.reply) - reserve
	s.from, err = parseSearchCursor(req.Cursor, sum([]byte(req.Pattern + "\x00" + req.Glob))[:6])
	return s, err
}

func (s *searcher) visit(ctx context.Context, p place) error {
	if len(p.path) > maxPath { // no call could name it, nor a cursor hold it
		s.unsearched(p.path)
		return fs.SkipDir
	}
	if s.at = (searchCursor{query: s.from.query, path: p.path}); p.path == s.from.path {
		s.at = s.from
	}
	if s.outOfTime() {
		return s.stop()
	}
	var err error
	switch {
	case p.info.IsDir():
	case s.pattern == nil:
		s.files++
		err = s.add(api.Match{})
	case p.info.Mode().IsRegular():
		s.files++
		err = s.searchFile(ctx, p)
	}
	s.advanced = true
	if err != nil && !errors.Is(err, fs.SkipAll) {
		s.unsearched(p.path)
		return nil
	}
	return err
}

func (s *searcher) outOfTime() bool { return s.advanced && time.Now().After(s.Deadline) }

func (s *searcher) stop() error {
	s.reply.Paging = api.Paging{NextCursor: s.at.String(), More: true}
	return fs.SkipAll
}

// add puts a match of the present file on the page, if it leaves room for any cursor.
func (s *searcher) add(m api.Match) error {
	m.Path = path.Join(s.Folder, s.at.path)
	if s.room -= api.Size(m) + 1; s.room < cursorRoom() && len(s.reply.Matches) > 0 {
		return s.stop()
	}
	s.reply.Matches = append(s.reply.Matches, m)
	return nil
}

func (s *searcher) unsearched(name string) {
	name = text.Abridge(path.Join(s.Folder, name), 100)
	if len(s.reply.Unsearched) < maxUnsearched && s.room > cursorRoom() {
		s.reply.Unsearched = append(s.reply.Unsearched, name)
		s.room -= api.Size(name) + 1
	}
}

func (s *searcher) advice() string {
	switch found := len(s.reply.Matches) > 0; {
	case s.reply.More:
		return "The search is not finished: repeat the call with next_cursor as cursor, or narrow it."
	case found:
		return "Call read_file with a path, and start_line for the lines around a match."
	case s.Cursor != "":
		return "There are no further matches."
	case len(s.reply.Unsearched) > 0:
		return "Nothing matches in the files that were searched, but those in unsearched were not: they hold a private key, or cannot be read."
	case s.files == 0:
		return "No file was found: try a glob such as *.go or src/**/*.{ts,tsx}, which reaches into an ignored folder only if it starts with that folder's path."
	}
	return "No line of " + text.Count(s.files, "file") + ` matches: try a shorter pattern in lower case, with \ before any ( [ . * + ? that is meant as itself.`
}
