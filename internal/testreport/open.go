package testreport

import (
	"errors"
	"fmt"
	"os"
	"syscall"
)

// maxReportSize is the largest file that is read for results.
const maxReportSize = 128 << 20

// openRegular neither follows a link nor waits on a pipe.
func openRegular(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if errors.Is(err, syscall.ELOOP) {
		return nil, errors.New("it is a link")
	} else if err != nil {
		return nil, errors.Unwrap(err)
	}
	info, err := file.Stat()
	switch {
	case err != nil:
	case !info.Mode().IsRegular():
		err = errors.New("it is not a regular file")
	case info.Size() > maxReportSize:
		err = fmt.Errorf("it is larger than %d MB", maxReportSize>>20)
	default:
		return file, nil
	}
	file.Close()
	return nil, err
}
