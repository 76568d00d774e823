package relay

import (
	"fmt"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// StageCommand starts the stage: deputy's binary in a mount namespace of its own, where it
// mounts the overlays and then becomes the bubblewrap that shows them to the command.
const StageCommand = "stage"

// Overlay is one for the stage to mount.
type Overlay struct {
	// Folders are the mount point, the upper layer, the work folder, and then the lower layers from the top.
	Folders []byte
}

func stage(o Orders) error {
	for _, overlay := range o.Overlays {
		if err := mount(split(overlay.Folders)); err != nil {
			return err
		}
	}
	runtime.LockOSThread() // capabilities belong to a thread
	// bubblewrap refuses to start for an ordinary user who has any.
	if err := unix.Prctl(unix.PR_CAP_AMBIENT, unix.PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0); err != nil {
		return err
	}
	args := split(o.Sandbox)
	return syscall.Exec(args[0], args, syscall.Environ())
}

// mount names the folders by descriptors. That needs no escapes, and a command that is at work
// meanwhile cannot put a link in the place of one.
func mount(folders []string) error {
	var names []string
	for _, folder := range folders {
		fd, err := unix.Openat2(unix.AT_FDCWD, folder, &unix.OpenHow{Flags: unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
		if err != nil {
			return fmt.Errorf("cannot open %s: %w", folder, err)
		}
		names = append(names, fmt.Sprint("/proc/self/fd/", fd))
	}
	// Without volatile, each first write to a file waits for the disk, and the command's end for all that is unwritten there.
	options := fmt.Sprintf("upperdir=%s,workdir=%s,lowerdir=%s,userxattr,index=off,volatile", names[1], names[2], strings.Join(names[3:], ":"))
	if err := unix.Mount("overlay", names[0], "overlay", unix.MS_NODEV|unix.MS_NOSUID, options); err != nil {
		return fmt.Errorf("cannot mount an overlay on %s: %w", folders[len(folders)-1], err)
	}
	return nil
}
