package apply

import (
	"context"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/git"
	"github.com/deputy/deputy/internal/text"
)

// Remote returns where new branches go: remote.pushDefault, or origin, or the only remote.
func (r Repo) Remote(ctx context.Context) (string, error) {
	listed, err := r.git().Output(ctx, "remote")
	if err != nil {
		return "", err
	}
	preferred, err := r.git().Output(ctx, "config", "remote.pushDefault")
	if err != nil && !git.IsNo(err) {
		return "", err
	}
	switch remotes := strings.Fields(listed); {
	case slices.Contains(remotes, preferred):
		return preferred, nil
	case slices.Contains(remotes, "origin"):
		return "origin", nil
	case len(remotes) == 1:
		return remotes[0], nil
	}
	return "", refusef("the repository has no remote named origin to push to; add one, set remote.pushDefault, or leave push out")
}

// CheckNew refuses a branch that the remote has, unless it is at one of deputy's own commits.
func (r Repo) CheckNew(ctx context.Context, remote, branch string, own []string) error {
	listed, err := r.online().Output(ctx, "ls-remote", "--", remote, branchRef(branch))
	for line := range strings.Lines(listed) {
		if tip, ref, _ := strings.Cut(strings.TrimSpace(line), "\t"); ref == branchRef(branch) && !slices.Contains(own, tip) {
			return refusef("%s has a branch %s with commits that are not this run's, and deputy pushes only its own branches; name another", remote, text.Quote(branch))
		}
	}
	return err
}

// Push sends one commit to one branch, without force.
func (r Repo) Push(ctx context.Context, remote, branch, commit string) error {
	g := r.online()
	g.Settings = []string{"remote." + remote + ".mirror=false"}
	_, err := g.Output(ctx, "push", "--no-follow-tags", "--recurse-submodules=no", "--", remote, commit+":"+branchRef(branch))
	return err
}

// online runs the user's hooks: pre-push uploads LFS files, and may be their guard against leaks.
func (r Repo) online() git.Git {
	g := r.git()
	g.Hooks = true
	return g
}
