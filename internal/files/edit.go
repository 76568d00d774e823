package files

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/redact"
	"github.com/deputy/deputy/internal/secretfile"
	"github.com/deputy/deputy/internal/text"
)

// maxEdit is the largest file that can be edited, before and after.
const maxEdit = 8 << 20

// Edit asks for exactly one of: NewText in place of OldText, Content, or Delete.
type Edit struct {
	Path, OldText    string
	NewText, Content *string
	Delete           bool
	SHA256           string // if set, what the file must have now
}

// Change is an edit that is worked out and not yet made.
type Change struct {
	Path          string // clean, from the root
	Before, After string // the SHA-256 of the bytes on disk, or "" for no file
	Diff          string // unified, of the decoded text, masked, and of any length

	root   Root
	target string // Path without links
	data   []byte
	link   *link // to delete, whatever it leads to
}

// Plan works out an edit, and writes nothing.
func (r Root) Plan(ctx context.Context, e Edit) (*Change, error) {
	if err := cmp.Or(ctx.Err(), e.validate()); err != nil {
		return nil, err
	}
	t, err := r.Open()
	if err != nil {
		return nil, err
	}
	defer t.Close()
	// A sha256 is that of the file behind a link, so with one the link is followed.
	if name, l, found := t.linkAt(e.Path); found && e.Delete && e.SHA256 == "" {
		c := &Change{Path: name, Before: sum([]byte(l.target)), root: r, link: &l}
		c.Diff = c.describe(document{text: l.target}, "") // as git shows a link
		return c, nil
	}
	name, p, err := t.find(e.Path)
	if err != nil {
		return nil, err
	}
	defer p.close()
	data, before, err := p.readToEdit()
	if err != nil {
		return nil, explain(name, err)
	}
	doc, err := parse(name, data)
	switch {
	case err != nil:
		return nil, err
	case e.SHA256 != "" && !strings.EqualFold(e.SHA256, before):
		return nil, errChanged(name)
	case before == "" && e.Content == nil:
		return nil, api.Errorf(api.NotFound, "there is no %s; check the path, or give content to create it", text.Quote(name))
	}
	c := &Change{Path: name, Before: before, root: r, target: p.path}
	var content string
	if !e.Delete {
		if content, err = e.apply(doc, r.Secrets); err != nil {
			return nil, err
		}
		if c.data, err = doc.encode(content); err != nil {
			return nil, err
		}
		if len(c.data) > maxEdit {
			return nil, errTooLargeToEdit(name)
		}
		c.After = sum(c.data)
	}
	c.Diff = c.describe(doc, content)
	return c, nil
}

func (e Edit) validate() error {
	replaces := e.OldText != "" || e.NewText != nil
	ways := 0
	for _, given := range []bool{replaces, e.Content != nil, e.Delete} {
		if given {
			ways++
		}
	}
	digest, err := hex.DecodeString(e.SHA256)
	switch {
	case e.Path == "" || strings.HasSuffix(e.Path, "/"):
		return api.Errorf(api.InvalidArgument, "path %s names no file; give one such as src/main.go", text.Quote(e.Path))
	case ways != 1:
		return api.Errorf(api.InvalidArgument, "give exactly one of: old_text with new_text, content, or delete")
	case replaces && e.OldText == "":
		return api.Errorf(api.InvalidArgument, "old_text is empty; give the text to replace, or content alone to write the whole file")
	case replaces && e.NewText == nil:
		return api.Errorf(api.InvalidArgument, `new_text is missing; give "" to remove old_text`)
	case e.SHA256 != "" && (err != nil || len(digest) != sha256.Size):
		return api.Errorf(api.InvalidArgument, "sha256 %s is not 64 hex digits; give the one from read_file, or leave it out", text.Quote(e.SHA256))
	}
	return nil
}

// apply returns the text of the file after the edit.
func (e Edit) apply(doc document, secrets *redact.Masker) (content string, err error) {
	addition := *cmp.Or(e.NewText, e.Content)
	if len(addition) > maxEdit {
		return "", errTooLargeToEdit(doc.path)
	}
	if err := doc.accepts(addition, e.OldText); err != nil {
		return "", err
	}
	content = addition
	if strings.Contains(doc.text, "\n") { // or else there are no line ends to keep
		content = withLF(addition)
	}
	if e.Content == nil {
		if content, err = replaceAroundSecrets(secrets, doc.path, withLF(doc.text), withLF(e.OldText), content); err != nil {
			return "", err
		}
	}
	if putsMaskForSecret(secrets, doc.text, content) {
		return "", errMasked(doc.path)
	}
	if secretfile.HoldsKey([]byte(content)) {
		return "", api.Errorf(api.Forbidden, "the edit would put a private key into %s; keys are for the user to place", text.Quote(doc.path))
	}
	return withLineEndsOf(doc.text, content), nil
}

func (c *Change) describe(doc document, content string) string {
	from, to := "a/"+c.Path, "b/"+c.Path
	if c.Before == "" {
		from = "/dev/null"
	} else if c.After == "" {
		to = "/dev/null"
	}
	if doc.encoding == binary {
		return "Binary files " + from + " and " + to + " differ\n"
	}
	patch := diff.Diff(from, []byte(doc.text), to, []byte(content))
	return c.root.Secrets.String(strings.ToValidUTF8(string(bytes.TrimPrefix(patch, []byte("diff "+from+" "+to+"\n"))), "\ufffd"))
}

func (p place) readToEdit() (data []byte, digest string, err error) {
	if p.info == nil {
		return nil, "", nil
	}
	if data, err = p.readStart(maxEdit + 1); err == nil && len(data) > maxEdit {
		err = errTooLargeToEdit(p.path)
	}
	return data, sum(data), err
}

func errChanged(name string) error {
	return api.Errorf(api.Stale, "%s has changed since it was read; read it again, and base the edit on what it holds now", text.Quote(name))
}

func errTooLargeToEdit(name string) error {
	return api.Errorf(api.Limit, "%s is or would be over %s, the most that can be edited; change it with a command, or delegate the work", text.Quote(name), text.Size(maxEdit))
}
