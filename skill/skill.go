// Package skill holds the Skill that teaches a model to work through deputy.
package skill

import (
	"embed"
	"io/fs"
)

// Name is the Skill's, and its folder's.
const Name = "remote-coding-agent"

//go:embed remote-coding-agent
var files embed.FS

// Files returns a file system with the Skill's one folder.
func Files() fs.FS { return files }
