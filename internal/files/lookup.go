package files

import (
	"io/fs"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/text"
)

// Text is the start of a text file, as UTF-8 with \n line ends.
type Text struct {
	Path    string // from the root, without links
	Content string
	Cut     bool // the file has more
}

// Text returns at most limit bytes of a file. The error is fs.ErrNotExist if there is none.
func (t *Tree) Text(given string, limit int) (Text, error) {
	name, p, err := t.find(given)
	if err != nil {
		return Text{}, err
	}
	defer p.close()
	if p.info == nil {
		return Text{}, fs.ErrNotExist
	}
	data, err := p.readStart(int64(limit))
	if err != nil {
		return Text{}, explain(name, err)
	}
	doc, err := parse(name, data)
	if err != nil {
		return Text{}, err
	}
	if doc.encoding == binary {
		return Text{}, api.Errorf(api.InvalidArgument, "%s is not text; save it as UTF-8", text.Quote(name))
	}
	if t.secrets != nil {
		doc.text = t.secrets.String(doc.text)
	}
	return Text{Path: p.path, Content: text.Valid(text.UnixLines(doc.text)), Cut: p.info.Size() > int64(limit)}, nil
}

// HiddenText is Text for a file that is hidden by its own name. The caller must show none of its secrets.
func (t *Tree) HiddenText(name string, limit int) (Text, error) {
	allowing := *t
	allowing.exempt, allowing.secrets = name, nil
	return allowing.Text(name, limit)
}

// Stat returns a client's path in its clean form, and what it leads to: nil for nothing.
func (t *Tree) Stat(given string) (string, fs.FileInfo, error) {
	name, p, err := t.find(given)
	if err == nil {
		p.close()
	}
	return name, p.info, err
}

// Hides reports whether a clean path is hidden, or leads out of the root.
func (t *Tree) Hides(name string) bool {
	p, err := t.follow(name)
	if err == nil {
		p.close()
	}
	return isForbidden(err)
}

// Names returns the sorted names in a folder, hidden files too, or nothing if it cannot be read.
func (t *Tree) Names(folder string) []string {
	dir, err := t.openFolder(folder)
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := namesIn(dir)
	return names
}
