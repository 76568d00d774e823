package api

import "encoding/json"

// Where names the files that a call is about: a project's, or those of a run's workspace.
type Where struct {
	Project string `json:"project,omitempty"`
	RunID   string `json:"run_id,omitempty"`
}

// ReadFileRequest asks for a page of a file or folder. Lines count from 1, and include EndLine.
type ReadFileRequest struct {
	Where
	Path      string `json:"path"`
	StartLine int    `json:"start_line,omitempty"`
	EndLine   int    `json:"end_line,omitempty"`
	Cursor    string `json:"cursor,omitempty"`
}

// FilePage is a page of a file or folder.
type FilePage struct {
	Path string `json:"path"`
	*File
	Entries []Entry `json:"entries,omitzero"`
	Hidden  int     `json:"hidden,omitempty"` // how many entries this page leaves out
	Note    string  `json:"note,omitempty"`
	Paging
	Next string `json:"next,omitempty"`
}

// File describes a whole file, and holds one page of its text unless it is binary.
type File struct {
	Size      int64   `json:"size"`
	SHA256    string  `json:"sha256"`
	Encoding  string  `json:"encoding"`
	MediaType string  `json:"media_type,omitempty"` // of a binary file
	Lines     int     `json:"lines,omitempty"`
	StartLine int     `json:"start_line,omitempty"`
	EndLine   int     `json:"end_line,omitempty"`
	Text      *string `json:"text,omitempty"`
}

// Entry is something in a folder.
type Entry struct {
	Name string `json:"name"`
	Type string `json:"type"`
	Size int64  `json:"size,omitempty"`
}

// SearchFilesRequest asks for the lines that match Pattern or, without one, for the files that match Glob.
type SearchFilesRequest struct {
	Where
	Pattern string `json:"pattern,omitempty"`
	Glob    string `json:"glob,omitempty"`
	Cursor  string `json:"cursor,omitempty"`
}

// Matches is a page of a search.
type Matches struct {
	Matches []Match `json:"matches"`
	// Unsearched names some of the files and folders that could not be read, or hold a private key.
	Unsearched []string `json:"unsearched,omitempty"`
	Note       string   `json:"note,omitempty"`
	Paging
	Next string `json:"next"`
}

// Match is a line, or a whole file.
type Match struct {
	Path string `json:"path"`
	Line int    `json:"line,omitempty"`
	Text string `json:"text,omitempty"`
}

// Size returns the bytes that a part of a reply takes, at most.
func Size(part any) int {
	data, _ := json.Marshal(part) // replies are plain data
	return len(data)
}
