package redact

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"iter"
	"net/url"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// partsOf cuts a value into what can be masked without harm to the lines, or to the JSON, around it.
func partsOf(value string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for line := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == '\n' || r == '\r' }) {
			for line != "" {
				size := len(line)
				if size > maxPart {
					size = maxPart / 2
					for size < maxPart && !utf8.RuneStart(line[size]) {
						size++
					}
				}
				part := strings.Trim(line[:size], " \t\"\\")
				if line = line[size:]; len(part) >= len(Mask) && !yield(part) {
					return
				}
			}
		}
	}
}

// Forms returns the ways in which programs write a value.
func Forms(value string) []string {
	quoted := inJSON(value)
	forms := []string{
		value, quoted, inJSON(quoted), asciiOnly(quoted), strings.ReplaceAll(quoted, "/", `\/`), inHTMLSafeJSON(value),
		url.QueryEscape(value), url.PathEscape(value), strings.ReplaceAll(url.QueryEscape(value), "+", "%20"), url.User(value).String(),
	}
	// In base64 a value has three forms, by its offset. The characters at their ends depend on its neighbours.
	for offset := range 3 {
		encoded := base64.StdEncoding.EncodeToString(append(make([]byte, offset), value...))
		forms = append(forms, encoded[(offset*8+5)/6:(offset+len(value))*8/6])
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}

func inJSON(value string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // plain data
	return out.String()[1 : out.Len()-len("\"\n")]
}

func inHTMLSafeJSON(value string) string {
	quoted, _ := json.Marshal(value) // plain data
	return string(quoted[1 : len(quoted)-1])
}

// asciiOnly escapes as Python's json does.
func asciiOnly(quoted string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(quoted)) {
		if unit < utf8.RuneSelf {
			out = append(out, byte(unit))
		} else {
			out = fmt.Appendf(out, `\u%04x`, unit)
		}
	}
	return string(out)
}
