package testreport

import (
	"bufio"
	"path/filepath"
	"slices"
	"strings"
)

// maxGoPlaces is how many of the last places that a test logged from are kept.
const maxGoPlaces = 8

type goPlace struct {
	file string
	line int
}

// goLocation reads the "cart.go:12" that a line starts with.
func goLocation(line string) (file string, at int, ok bool) {
	stem, rest, ok := strings.Cut(line, ".go:")
	if !ok || len(stem) > maxName || stem == "" || stem[0] != '/' && strings.ContainsAny(stem, " \t") {
		return "", 0, false
	}
	at = number(rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))])
	return line[:len(stem)+len(".go")], at, at > 0
}

func (t *goTest) loggedFrom(place goPlace) {
	if !slices.Contains(t.places, place) {
		t.places = append(t.places[max(0, len(t.places)+1-maxGoPlaces):], goPlace{strings.Clone(place.file), place.line})
	}
}

// blame returns the last place that did more than log, or else the last. Only the source tells t.Log from t.Error.
func (s site) blame(importPath string, places []goPlace) (best goPlace) {
	for _, place := range slices.Backward(places) {
		if place.file = s.locate(importPath, place.file); place.file == "" {
			continue
		}
		if len(places) == 1 || !s.onlyLogs(place) {
			return place
		}
		if best.file == "" {
			best = place
		}
	}
	return best
}

func (s site) onlyLogs(place goPlace) bool {
	if !s.owns(place.file) {
		return true
	}
	file, err := openRegular(place.file)
	if err != nil {
		return false
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	for n := 0; n < place.line && lines.Scan(); {
		n++
	}
	return strings.Contains(lines.Text(), ".Log") && !strings.Contains(lines.Text(), ".Error") && !strings.Contains(lines.Text(), ".Fatal")
}

// locate finds a file that a test names without its folder. The folder is
// some ending of the import path, wherever the module starts.
func (s site) locate(importPath, file string) string {
	if filepath.IsAbs(file) {
		return file
	}
	for folder, more := importPath, len(importPath) < maxName; more; {
		_, folder, more = strings.Cut(folder, "/")
		for _, path := range []string{s.path(filepath.Join(folder, file)), filepath.Join(folder, file)} {
			if s.has(path) {
				return filepath.Join(s.roots[0], path)
			}
		}
	}
	return ""
}
