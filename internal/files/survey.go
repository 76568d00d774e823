package files

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/secretfile"
	"github.com/deputy/deputy/internal/text"
)

const (
	// maxRead is the largest file that is read or searched.
	maxRead = 1 << 30
	// maxInMemory is the largest file that is read at once, and again for each page.
	maxInMemory = 1 << 20
	maxSurveys  = 256
	surveyTime  = api.MaxWait / 2
	// settleTime is after how long a further write is sure to give a file another stamp.
	settleTime = 100 * time.Millisecond
)

// survey is what only a pass over a whole file can tell.
type survey struct {
	encoding text.Encoding
	sha256   string
	lines    int
	hasKey   bool
}

// stamp tells the versions of a file apart. No program can set the time of the last change back.
type stamp struct {
	device, inode uint64
	size, changed int64
}

// openStamped opens the regular file at p, and tells which version of it that is.
func (p place) openStamped() (*os.File, stamp, error) {
	f, _, err := p.open()
	if err != nil {
		return nil, stamp{}, err
	}
	var stat unix.Stat_t
	if err := unix.Fstat(int(f.Fd()), &stat); err != nil {
		f.Close()
		return nil, stamp{}, err
	}
	return f, stamp{uint64(stat.Dev), stat.Ino, stat.Size, stat.Ctim.Nano()}, nil //nolint:unconvert // Dev is an int32 on macOS
}

// surveys spares the later pages of a large file the pass. A cursor could not
// carry its result, since a client could then forge one for a file with a key.
var surveys struct {
	sync.Mutex
	known map[stamp]survey
}

// surveyLarge surveys the version of f that has the given stamp.
func surveyLarge(ctx context.Context, name string, f *os.File, version stamp) (survey, error) {
	if version.size > maxRead {
		return survey{}, api.Errorf(api.Limit, "%s has %s, and at most %s can be read; get a part of it with a command such as tail", text.Quote(name), text.Size(version.size), text.Size(maxRead))
	}
	surveys.Lock()
	found, known := surveys.known[version]
	surveys.Unlock()
	if known {
		return found, nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, surveyTime, api.Errorf(api.Limit, "%s is too large to be read in time; get a part of it with a command such as tail", text.Quote(name)))
	defer cancel()
	settled := time.Since(time.Unix(0, version.changed)) > settleTime
	found, err := takeSurvey(ctx, io.NewSectionReader(f, 0, version.size))
	if err != nil || !settled {
		return found, err
	}
	surveys.Lock()
	defer surveys.Unlock()
	if surveys.known == nil || len(surveys.known) >= maxSurveys {
		surveys.known = map[stamp]survey{}
	}
	surveys.known[version] = found
	return found, nil
}

func takeSurvey(ctx context.Context, data *io.SectionReader) (survey, error) {
	const overlap = 2 * secretfile.MaxKeyStart // in UTF-16
	var found survey
	var chunk []byte
	src, hash, unfinished := source{SectionReader: data}, sha256.New(), false
	for offset := int64(0); offset < data.Size(); offset += chunkSize {
		var err error
		if chunk, err = src.bytesAt(chunk, offset, chunkSize+max(overlap, sampleSize)); err != nil || ctx.Err() != nil {
			return found, cmp.Or(err, context.Cause(ctx))
		}
		own := chunk[:min(len(chunk), chunkSize)]
		hash.Write(own)
		if offset == 0 {
			src.encoding = encodingOfStart(chunk)
			found.encoding = src.encoding
		}
		if found.encoding == binary {
			continue
		}
		if found.encoding == "" && firstBeyondASCII(own) >= 0 {
			found.encoding = encodingBeyondASCII(chunk)
		}
		// Keys and line ends are ASCII, so only UTF-16 has to be decoded.
		found.hasKey = found.hasKey || secretfile.HoldsKey(decode(src.encoding, chunk))
		own = decode(src.encoding, own)
		found.lines += bytes.Count(own, []byte("\n"))
		unfinished = !bytes.HasSuffix(own, []byte("\n"))
	}
	if unfinished {
		found.lines++
	}
	found.encoding, found.sha256 = cmp.Or(found.encoding, text.UTF8), hex.EncodeToString(hash.Sum(nil))
	return found, nil
}
