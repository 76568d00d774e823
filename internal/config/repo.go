package config

import (
	"path/filepath"

	"github.com/deputy/deputy/internal/yamldoc"
)

// Repo is a project's own .deputy.yaml. Anyone who can commit can write it, so
// it holds nothing that widens what a run may do.
type Repo struct {
	Setup  []string `yaml:"setup"` // nil when not given
	Checks []string `yaml:"checks"`
}

// LoadRepo reads the .deputy.yaml in dir, if there is one.
func LoadRepo(dir string) (Repo, error) {
	var repo Repo
	file := filepath.Join(dir, ".deputy.yaml")
	source, err := readOptional(file)
	if err != nil {
		return repo, err
	}
	_, err = yamldoc.Decode(file, source, &repo)
	return repo, err
}
