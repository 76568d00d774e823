package files

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/secretfile"
	"github.com/deputy/deputy/internal/text"
)

// document is a file's text, and what it takes to store another text in the same way.
type document struct {
	path     string
	data     []byte
	encoding text.Encoding
	text     string // without the byte order mark
	marked   bool
}

func parse(name string, data []byte) (document, error) {
	d := document{path: name, data: data, encoding: encodingOf(data)}
	decoded := decode(d.encoding, data)
	if secretfile.HoldsKey(decoded) {
		return d, errKey(name)
	}
	d.text, d.marked = strings.CutPrefix(string(decoded), byteOrderMark)
	return d, nil
}

// encode returns the bytes of the file with another text in it.
func (d document) encode(content string) ([]byte, error) {
	if d.marked {
		content = byteOrderMark + strings.TrimPrefix(content, byteOrderMark)
	}
	if !converted(d.encoding) {
		return []byte(content), nil
	}
	encoder, err := d.encoder()
	if err != nil {
		return nil, err
	}
	if data, err := encoder.Bytes([]byte(content)); err == nil {
		return data, nil
	}
	var foreign string
	for _, r := range content {
		if _, err := encoder.String(string(r)); err != nil {
			foreign = string(r)
			break
		}
	}
	return nil, api.Errorf(api.InvalidArgument, "%s is %s text, which cannot hold %q; write it another way, such as an escape", text.Quote(d.path), d.encoding, foreign)
}

// encoder returns one that gives the file's present bytes back, so that an edit changes nothing else.
func (d document) encoder() (*encoding.Encoder, error) {
	codecs := []encoding.Encoding{d.encoding.Codec()}
	if d.encoding == text.GBK { // GB18030 only if the file uses it already
		codecs = []encoding.Encoding{simplifiedchinese.GBK, simplifiedchinese.GB18030}
	}
	decoded := decode(d.encoding, d.data)
	for _, codec := range codecs {
		if again, err := codec.NewEncoder().Bytes(decoded); err == nil && bytes.Equal(again, d.data) {
			return codec.NewEncoder(), nil
		}
	}
	return nil, api.Errorf(api.InvalidArgument, "%s is %s text with damaged characters, which an edit would lose; convert it to UTF-8 first", text.Quote(d.path), d.encoding)
}

// accepts refuses to put text into a file that is not known to hold it.
func (d document) accepts(addition, replaced string) error {
	switch {
	case d.encoding == binary:
		return api.Errorf(api.InvalidArgument, "%s is a binary file, so it cannot be edited as text; it can only be deleted", text.Quote(d.path))
	case strings.ContainsRune(addition, 0) || !utf8.ValidString(addition):
		return api.Errorf(api.InvalidArgument, "the new text has a NUL character or bytes that are not UTF-8; remove them")
	case len(addition) == utf8.RuneCountInString(addition): // ASCII is the same in every encoding in doubt
	case d.encoding == unknown:
		return api.Errorf(api.InvalidArgument, "%s is not recognised as UTF-8, UTF-16 or GBK, so only ASCII can be written to it; convert it to UTF-8 first", text.Quote(d.path))
	case d.encoding == text.GBK && hasHanzi(replaced) && hasHanzi(addition): // it made sense as Chinese to whoever edits it
	case d.encoding == text.GBK && !readAsGBK(sampleBeyondASCII(d.data)).certain():
		return api.Errorf(api.InvalidArgument, "%s is shown as GBK, but has too little common Chinese to rule out another encoding, so only ASCII can be written to it; convert it to UTF-8 first, such as with iconv", text.Quote(d.path))
	case d.encoding == text.UTF8 && readAsGBK(sampleBeyondASCII(d.data)).rivalsUTF8():
		return api.Errorf(api.InvalidArgument, "%s is shown as UTF-8, but may be Chinese in GBK, so only ASCII can be written to it; if it is GBK, convert it to UTF-8 first, such as with iconv, or else make this edit with a command", text.Quote(d.path))
	}
	return nil
}
