package files

import (
	"errors"
	"io/fs"
	"syscall"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/text"
)

// explain gives an error of the system about a path its code and its remedy.
func explain(name string, err error) error {
	if _, explained := errors.AsType[*api.Error](err); explained {
		return err
	}
	switch quoted := text.Quote(name); {
	case errors.Is(err, errSwapped):
		return api.Errorf(api.Stale, "%s changed while it was in use; repeat the call", quoted)
	case errors.Is(err, fs.ErrNotExist):
		return api.Errorf(api.NotFound, "there is no %s; search_files with a glob finds files by name", quoted)
	case errors.Is(err, syscall.ENOTDIR):
		return api.Errorf(api.InvalidArgument, "%s goes through a file as if it were a folder; correct the path", quoted)
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return api.Errorf(api.Forbidden, "the system refuses %s (%v); ask the owner to change its permissions", quoted, cause(err))
	case errors.Is(err, syscall.ELOOP):
		return api.Errorf(api.InvalidArgument, "%s leads into a loop of links; give the path of a real file", quoted)
	case errors.Is(err, syscall.ENAMETOOLONG):
		return api.Errorf(api.InvalidArgument, "a name in %s is too long for the file system; shorten it", quoted)
	}
	return err
}

func cause(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return err
}

func isForbidden(err error) bool {
	refusal, refused := errors.AsType[*api.Error](err)
	return refused && refusal.Code == api.Forbidden
}
