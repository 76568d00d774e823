package testreport

import (
	"bufio"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/deputy/deputy/internal/text"
)

const maxXMLDepth = 100

func newXMLDecoder(r io.Reader) *xml.Decoder {
	buffered := bufio.NewReader(r)
	start, _ := buffered.Peek(2) // a short file fails in the decoder
	decoder := unicode.BOMOverride(transform.Nop)
	switch string(start) {
	case "<\x00":
		decoder = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	case "\x00<":
		decoder = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	}
	d := xml.NewDecoder(withoutControls{transform.NewReader(buffered, decoder)})
	d.CharsetReader = func(label string, input io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(label), "utf") { // decoded above, whatever it claims
			return input, nil
		}
		encoding, err := htmlindex.Get(label)
		if err != nil {
			return nil, err
		}
		return encoding.NewDecoder().Reader(input), nil
	}
	return d
}

// withoutControls blanks the characters that XML forbids, which reporters copy from coloured output.
type withoutControls struct{ io.Reader }

func (w withoutControls) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	for i, c := range p[:n] {
		if c < ' ' && c != '\t' && c != '\n' && c != '\r' {
			p[i] = ' '
		}
	}
	return n, err
}

// junitCase is a testcase element while it is being read.
type junitCase struct {
	suite, name string
	status      Status
	cause       cause
	wantsText   bool // inside a failure that has no message attribute
}

func parseJUnit(s site, input io.Reader) (*run, error) {
	r, d := s.newRun("JUnit", "."), newXMLDecoder(input)
	var suites []string // for each open element, the nearest suite
	var c *junitCase
	for isReport := false; ; {
		token, err := d.Token()
		switch {
		case errors.Is(err, io.EOF) && isReport:
			return r, nil
		case errors.Is(err, io.EOF):
			return nil, errors.New("it has no <testsuite>")
		case err != nil:
			return nil, errors.New(text.Line(err.Error(), maxMessage))
		}
		switch t := token.(type) {
		case xml.StartElement:
			if len(suites) >= maxXMLDepth {
				return nil, errors.New("it is nested too deeply")
			}
			suite := ""
			if len(suites) > 0 {
				suite = suites[len(suites)-1]
			}
			switch name := t.Name.Local; {
			case name == "testsuites":
				isReport = true
			case name == "testsuite":
				isReport, suite = true, cmp.Or(attribute(t, "name"), suite)
			case name == "testcase":
				c = &junitCase{suite: cmp.Or(attribute(t, "classname"), suite), name: attribute(t, "name"), status: Passed}
				c.cause.file, c.cause.line = attribute(t, "file"), number(attribute(t, "line"))
			case c != nil:
				c.readChild(t)
			}
			suites = append(suites, suite)
		case xml.CharData:
			if c != nil && c.wantsText {
				c.addText(string(t))
			}
		case xml.EndElement:
			if suites = suites[:len(suites)-1]; c != nil {
				if c.wantsText = false; t.Name.Local == "testcase" {
					c.addTo(r)
					c = nil
				}
			}
		}
	}
}

func (c *junitCase) readChild(e xml.StartElement) {
	switch name := e.Name.Local; {
	case c.status == Failed:
		return
	case name == "failure", name == "error":
		c.status = Failed
	case name == "skipped":
		c.status = Skipped
	default:
		return
	}
	message := attribute(e, "message")
	if c.wantsText = message == "" || message == "Failed" || message == pytestUncollected; !c.wantsText {
		c.addText(message)
	}
	if message == pytestUncollected {
		c.status = ""
	}
}

// pytestUncollected marks the testcase that pytest writes for a file that it could not import.
const pytestUncollected = "collection failure"

func (c *junitCase) addText(s string) {
	for line := range strings.Lines(s) {
		c.cause.add(line)
	}
}

func (c *junitCase) addTo(r *run) {
	if c.status == "" {
		r.addBroken(c.name, c.cause.String())
	} else if test := r.add(c.suite, strings.TrimSpace(c.name), c.status); c.status != Passed {
		r.site.explain(test, &c.cause)
	}
}

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
