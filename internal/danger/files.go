package danger

import (
	"path"
	"slices"
	"strings"
)

// fileCommand judges the programs that delete or write the files which they are given.
func (s *shell) fileCommand(name string, a args) {
	if a.has("--help --dry-run") {
		return
	}
	switch name {
	case "rm", "rimraf", "trash":
		files := a.operands("")
		if name != "rm" || a.has("-r -R --recursive") || strings.Contains(files.joined(), anyBelow) {
			s.deletes(files...)
		}
		s.writes(files...)
	case "tee", "shred", "unlink", "truncate", "sponge":
		s.writes(a.operands("")...)
	case "sed":
		if a = a.parted("-e -f"); a.has("-i --in-place") {
			s.writes(a.operands("-e -f").from(scriptOperands(a))...)
		}
	case "dd":
		s.writes(a.values("of")...)
	case "curl":
		s.writes(a.parted("-A -b -c -C -d -D -e -E -F -H -K -m -o -P -Q -r -t -T -u -U -w -x -X -y -Y -z").values("-o --output")...)
	case "wget":
		s.writes(a.parted("-a -A -B -D -e -i -I -l -o -O -P -Q -R -t -T -U -w -X").values("-O --output-document")...)
	case "openssl":
		s.writes(a.value("-out"), a.value("-keyout"))
	case "ssh-keygen":
		a = a.parted("-b -C -f -N -t")
		if file := a.value("-f"); !a.has("-l -y -F -R -e -L -Y") && (file == "" || !s.at.isScratch(s.resolve(file))) {
			s.found(Secrets)
		}
	case "cp", "mv", "ln", "install":
		if a = a.parted("-m -o -g"); name == "ln" || !a.has("-n --no-clobber") { // ln's -n does replace
			s.copies(a.operands("-m -o -g"), name == "mv")
		}
	case "aws", "gsutil":
		if files := a.operands("--profile --region --exclude --include --acl"); isUpload(files) && !a.pretends() {
			s.found(Deploy)
		}
	case "rsync", "scp":
		s.transfers(a, name == "rsync")
	}
}

// scriptOperands counts the operands of sed that are no files.
func scriptOperands(a args) int {
	if a.has("-e -f") {
		return 0
	}
	return 1
}

func (s *shell) copies(files args, moves bool) {
	if len(files) < 2 {
		return
	}
	sources, target := files[:len(files)-1], files.last()
	s.writes(target)
	if moves {
		s.writes(sources...)
	}
	if strings.HasSuffix(target, "/") || target == "." {
		for _, source := range sources {
			s.writes(target + "/" + path.Base(source))
		}
	}
}

func (s *shell) transfers(a args, rsync bool) {
	files := a.operands("-e --exclude --include --exclude-from --filter")
	host, _, remote := strings.Cut(files.last(), ":")
	switch {
	case len(files) < 2 || rsync && a.parted("-e -f").has("-n"):
	case remote && !strings.Contains(host, "/"):
		s.found(Deploy)
	case slices.ContainsFunc(a, func(word string) bool { return strings.HasPrefix(word, "--delete") }):
		s.deletes(files.last() + "/" + anyBelow)
	default:
		s.copies(files, false)
	}
}

func isUpload(operands args) bool {
	return (strings.HasPrefix(operands.last(), "s3://") || strings.HasPrefix(operands.last(), "gs://")) &&
		slices.ContainsFunc(operands, func(word string) bool { return among(word, "cp mv sync rsync") })
}
