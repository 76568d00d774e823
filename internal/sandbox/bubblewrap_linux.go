package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/deputy/deputy/internal/environ"
	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/sandbox/relay"
)

const (
	programName   = "bwrap"
	installAdvice = "install bubblewrap, as with `sudo apt install bubblewrap` or `sudo dnf install bubblewrap`"
	// CanPlace says whether a sandbox can show a file at another path than its own.
	CanPlace = true
)

// rootKeeps are the capabilities that builds need of root. None of them can undo a mount.
const rootKeeps = "CAP_CHOWN CAP_DAC_OVERRIDE CAP_FOWNER CAP_FSETID CAP_KILL CAP_SETGID CAP_SETUID CAP_NET_BIND_SERVICE"

// Sockets are hidden with their folders, because a read-only mount does not keep anyone from connecting.
var (
	socketFolders = []string{"/run", "/var/run", "/var/snap/lxd", "/var/lib/lxd", "/var/lib/incus", "/mnt/wsl", "/mnt/wslg"}
	// Name lookups, NixOS's programs, and the databases that tests use.
	neededOfRun = []string{
		"/etc/resolv.conf", "/run/nscd", "/run/systemd/resolve", "/run/systemd/userdb", "/run/media",
		"/run/current-system", "/run/opengl-driver", "/run/postgresql", "/run/mysqld", "/run/redis",
	}
	tempFolders = []string{"/tmp", "/var/tmp"}
	devices     = []string{"nvidia*", "dri", "kfd", "dxg", "kvm"}
)

func repairAdvice() string {
	if restricted, _ := os.ReadFile("/proc/sys/kernel/apparmor_restrict_unprivileged_userns"); strings.HasPrefix(string(restricted), "1") {
		return "AppArmor denies it user namespaces: give it a profile, as docs/sandbox.md shows"
	}
	return "it needs user namespaces, which a container or this kernel's settings may deny; see docs/sandbox.md"
}

func trialArgs() []string {
	args := []string{"--unshare-pid", "--unshare-ipc", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"}
	if os.Getuid() == 0 {
		args = append(args, "--cap-drop", "ALL")
		for capability := range strings.FieldsSeq(rootKeeps) {
			args = append(args, "--cap-add", capability)
		}
	}
	return args
}

func (p *Policy) addSystem(env environ.Env) {
	p.Hidden = append(p.Hidden, socketFolders...)
	p.Readable = append(p.Readable, neededOfRun...)
	for _, dir := range tempFolders {
		p.standIns = append(p.standIns, standIn{dir, filepath.Join(p.Own, dir), writable})
	}
	for _, dir := range filepath.SplitList(env["PATH"]) {
		if strings.HasPrefix(dir, "/run/") { // as fnm has it
			p.Readable = append(p.Readable, dir)
		}
	}
	for name, value := range env {
		if name != "TMPDIR" && name != "XDG_RUNTIME_DIR" && name != "DBUS_SESSION_BUS_ADDRESS" {
			p.Need(filepath.SplitList(value)...)
		}
	}
	p.setEnv("TMPDIR", "/tmp")
	p.setEnv("UV_TOOL_DIR", cmp.Or(env["UV_TOOL_DIR"], "/tmp/uv-tools")) // uvx takes a lock there, beside the tools that the user runs
	p.setEnv("SCCACHE_SERVER_UDS", "/tmp/sccache.sock")                  // the user's server would compile the user's files, which it knows by the same path
	p.setEnv("XDG_RUNTIME_DIR", "")
	p.setEnv("DBUS_SESSION_BUS_ADDRESS", "")
}

func (p *Policy) setEnv(name, value string) { p.env = p.env.With(environ.Env{name: value}) }

// Need keeps paths of the owner's in sight if they are in the real temp folder, with the rest of their folder there.
func (p *Policy) Need(paths ...string) {
	for _, path := range paths {
		for _, temp := range tempFolders {
			if rest, inside := strings.CutPrefix(filepath.Clean(path), temp+"/"); inside && fsutil.Exists(path) {
				top, _, _ := strings.Cut(rest, "/")
				p.Readable = append(p.Readable, filepath.Join(temp, top))
			}
		}
	}
}

// arguments returns bubblewrap's options and the overlays that they need mounted, and makes the files that they name.
func (p *Policy) arguments() (args []string, staged []relay.Overlay, err error) {
	empty := filepath.Join(p.Own, "empty")
	for _, dir := range tempFolders {
		if err := os.MkdirAll(filepath.Join(p.Own, dir), 0o700); err != nil {
			return nil, nil, err
		}
	}
	if err := os.WriteFile(empty, nil, 0o600); err != nil {
		return nil, nil, err
	}
	args = trialArgs()
	entries, _ := os.ReadDir("/dev") // the usual devices are there anyway
	for _, entry := range entries {
		if device := "/dev/" + entry.Name(); matchesAny(devices, entry.Name()) {
			args = append(args, "--dev-bind-try", device, device)
		}
	}
	var last []string // hidden folders are closed once they have their mount points
	l := p.layOut()
	for _, r := range l.sorted() {
		if o := r.overlay; o != nil {
			if err := o.makeFolders(); err != nil {
				return nil, nil, err
			}
			if p.Mounting == ByBubblewrap {
				args = append(args, o.forBubblewrap()...)
				continue
			}
			staged = append(staged, o.forStage())
		}
		info, err := os.Stat(r.source)
		switch {
		case err != nil && r.access != hidden: // it is protected, and only what is there can be mounted
			if p.makeMountPoint(r.source) != nil { // then the command cannot either
				continue
			}
		case err != nil:
			continue
		}
		switch {
		case r.access == writable:
			args = append(args, "--bind", r.source, r.path)
		case r.access == readable:
			args = append(args, "--ro-bind", r.source, r.path)
		case info.IsDir():
			args, last = append(args, "--tmpfs", r.path), append(last, "--remount-ro", r.path)
		default:
			args = append(args, "--ro-bind", empty, r.path)
		}
	}
	for _, link := range l.links {
		args = append(args, "--symlink", fsutil.RealPath(link), link)
	}
	for _, a := range p.aliases {
		if l.at(a.link).access == hidden {
			args = append(args, "--symlink", a.target, a.link)
		}
	}
	return slices.Concat(args, last, []string{"--chdir", "/"}), staged, nil
}

// makeMountPoint makes a folder, and lists for Remove what that adds to the checkout.
func (p *Policy) makeMountPoint(path string) error {
	list, err := os.OpenFile(filepath.Join(p.Own, madeFile), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer list.Close()
	for dir := path; fsutil.Within(p.root, dir) && !fsutil.Exists(dir); dir = filepath.Dir(dir) {
		_, _ = list.WriteString(dir + "\x00") // or an empty folder stays
	}
	return os.MkdirAll(path, 0o755)
}
