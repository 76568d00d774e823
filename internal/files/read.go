package files

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/redact"
	"github.com/deputy/deputy/internal/text"
)

// reserve is the part of a reply that is kept for its cursor, its numbers and its advice.
const reserve = 768

const (
	advanceAdvice = "Repeat the call with next_cursor as cursor for the rest."
	maskedNote    = redact.Mask + " stands for a secret, which the file still has."
)

// Read returns a page of a file or folder. It fills in reply, whose own size it allows for.
func (r Root) Read(ctx context.Context, req api.ReadFileRequest, reply api.FilePage) (api.FilePage, error) {
	t, err := r.Open()
	if err != nil {
		return reply, err
	}
	defer t.Close()
	name, p, err := t.find(req.Path)
	if err != nil {
		return reply, err
	}
	defer p.close()
	if reply.Path == "" {
		reply.Path = name
	}
	switch {
	case p.info == nil:
		err = t.errMissing(name, p)
	case p.info.IsDir():
		err = t.readFolder(p, req.Cursor, &reply)
	default:
		err = p.readFile(ctx, r.Secrets, req, &reply)
	}
	return reply, explain(name, err)
}

// ReadStored is Read for the content of a file that is no longer on disk.
func ReadStored(ctx context.Context, data []byte, secrets *redact.Masker, req api.ReadFileRequest, reply api.FilePage) (api.FilePage, error) {
	if hiddenPath(reply.Path) {
		return reply, errHidden(reply.Path)
	}
	err := readData(ctx, data, secrets, req, &reply)
	return reply, err
}

func (p place) readFile(ctx context.Context, secrets *redact.Masker, req api.ReadFileRequest, reply *api.FilePage) error {
	if p.info.Size() <= maxInMemory {
		data, err := p.readStart(maxInMemory + 1)
		if err != nil {
			return err
		}
		if len(data) <= maxInMemory { // unless it has just grown
			return readData(ctx, data, secrets, req, reply)
		}
	}
	f, version, err := p.openStamped()
	if err != nil {
		return err
	}
	defer f.Close()
	found, err := surveyLarge(ctx, reply.Path, f, version)
	if err != nil {
		return err
	}
	return readPage(io.NewSectionReader(f, 0, version.size), found, secrets, req, reply)
}

func readData(ctx context.Context, data []byte, secrets *redact.Masker, req api.ReadFileRequest, reply *api.FilePage) error {
	found, err := takeSurvey(ctx, inMemory(data))
	if err != nil {
		return err
	}
	return readPage(inMemory(data), found, secrets, req, reply)
}

func readPage(data *io.SectionReader, found survey, secrets *redact.Masker, req api.ReadFileRequest, reply *api.FilePage) error {
	if found.hasKey {
		return errKey(reply.Path)
	}
	src := source{data, found.encoding}
	reply.File = &api.File{Size: data.Size(), SHA256: found.sha256, Encoding: string(found.encoding), Lines: found.lines}
	at, err := startOfPage(src, found, req)
	if err != nil {
		return err
	}
	if found.encoding == binary {
		head, err := src.bytesAt(nil, 0, 512)
		reply.MediaType, _, _ = strings.Cut(http.DetectContentType(head), ";")
		reply.Next = "This file is binary, so it is described and not shown."
		return err
	}
	room := api.MaxReply - api.Size(reply) - reserve
	// Twice the room is enough of UTF-16, and keeps the page clear of a character that the piece cuts.
	window, err := src.pieceAt(nil, at.offset, 2*api.MaxReply)
	if err != nil {
		return err
	}
	page, complete := cutPage(window.text, room, at)
	shown, err := src.masked(secrets, []byte(page), at.offset, at.offset+window.rawSize(len(page)))
	if err != nil {
		return err
	}
	if reply.Text = new(text.Valid(string(shown))); string(shown) != page {
		reply.Note = strings.TrimSpace(reply.Note + " " + maskedNote)
	}
	if page != "" {
		reply.StartLine, reply.EndLine = at.line, at.line+strings.Count(page[:len(page)-1], "\n")
	}
	at.offset, at.line = at.offset+window.rawSize(len(page)), at.line+strings.Count(page, "\n")
	if !complete && at.offset < src.Size() {
		reply.Paging, reply.Next = api.Paging{NextCursor: at.String(), More: true}, advanceAdvice
	} else if found.encoding == unknown {
		reply.Next = "This file is not recognised as UTF-8, UTF-16 or GBK, so U+FFFD stands for each byte that could not be read."
	}
	return nil
}

// cutPage returns the start of content that fits room, in whole lines unless
// one is very long, and whether it reaches the last line that was asked for.
func cutPage(content []byte, room int, at position) (page string, complete bool) {
	page = text.Head(string(content), room)
	size := 0
	for line := range bytes.Lines(content[:len(page)]) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			break
		}
		if size += len(line); at.line == at.lastLine {
			return page[:size], true
		}
		at.line++
	}
	if len(page) < len(content) && size > len(page)/2 {
		return page[:size], false
	}
	return page, false
}

// position is where a page of a file starts. As text it is a cursor.
type position struct {
	offset         int64
	line, lastLine int    // lastLine is 0 for all
	version        string // the start of the file's SHA-256
}

const positionFormat = "%d.%d.%d.%s"

func (p position) String() string {
	return fmt.Sprintf(positionFormat, p.offset, p.line, p.lastLine, p.version)
}

func startOfPage(src source, found survey, req api.ReadFileRequest) (position, error) {
	at := position{line: max(req.StartLine, 1), lastLine: req.EndLine, version: found.sha256[:12]}
	if req.Cursor != "" {
		var given position
		_, err := fmt.Sscanf(req.Cursor, positionFormat, &given.offset, &given.line, &given.lastLine, &given.version)
		if err == nil && len(given.version) == len(at.version) && given.version != at.version {
			return at, api.Errorf(api.Stale, "%s has changed since the previous page; read it again without a cursor, from start_line %d if the earlier pages still serve", text.Quote(req.Path), given.line)
		}
		if err != nil || given.version != at.version || given.offset < 0 || given.offset > src.Size() {
			return at, api.BadCursor(req.Cursor)
		}
		return given, nil
	}
	var err error
	switch {
	case found.encoding == binary:
	case req.StartLine < 0 || req.EndLine < 0 || (req.EndLine > 0 && req.EndLine < req.StartLine):
		err = api.Errorf(api.InvalidArgument, "start_line %d and end_line %d are no range; lines count from 1, and the file has %d", req.StartLine, req.EndLine, found.lines)
	case at.line > max(found.lines, 1):
		err = api.Errorf(api.InvalidArgument, "start_line %d is past the end; the file has %s", at.line, text.Count(found.lines, "line"))
	default:
		at.offset, err = src.offsetOfLine(at.line)
	}
	return at, err
}
