package files

import (
	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/secretfile"
	"github.com/deputy/deputy/internal/text"
)

// hiddenPath reports whether a clean path leads to a secret, or into a git folder.
func hiddenPath(name string) bool { return secretfile.Named(name, ".git") }

func errHidden(name string) error {
	return api.Errorf(api.Forbidden, "%s is hidden: .git, .env files, keys and credentials are never shown or edited; use a template such as .env.example, or ask the user", text.Quote(name))
}

func errPrivate(name string) error {
	return api.Errorf(api.Forbidden, "%s is hidden: it belongs to deputy's own state or settings; to read a run's files, give its run_id", text.Quote(name))
}

func errKey(name string) error {
	return api.Errorf(api.Forbidden, "%s is hidden: a file with a private key in it is never shown or edited; ask the user", text.Quote(name))
}
