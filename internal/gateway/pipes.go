package gateway

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/deputy/deputy/internal/text"
)

const (
	maxLastWords = 600
	// maxStderr is how much of a server's stderr is logged, so that it cannot crowd out the calls.
	maxStderr     = 256 << 10
	maxStderrLine = 64 << 10
	// writeTime is how long a server may leave its input unread.
	writeTime = 2 * time.Minute
)

// logStderr logs a server's stderr. It is masked as a stream, since a secret can span lines.
func (p *process) logStderr(g *Gateway, name string) {
	defer close(p.silent)
	r, w := io.Pipe()
	go func() {
		masked := g.config.Secrets.Writer(w)
		_, _ = io.Copy(masked, p.stderr) // an error is the end too
		masked.Close()
		_ = w.Close()
	}()
	lines := bufio.NewReaderSize(r, maxStderrLine)
	for logged := 0; ; {
		piece, err := lines.ReadSlice('\n')
		if line := g.hidden.text(string(piece)); strings.TrimSpace(line) != "" {
			p.mu.Lock()
			p.lastWords = text.LastLines(p.lastWords+line, maxLastWords)
			p.mu.Unlock()
			if logged < maxStderr {
				g.log("stderr", "%s: %s", name, line)
				if logged += len(line); logged >= maxStderr {
					g.log("dropped", "what %s prints after its first %s", name, text.Size(maxStderr))
				}
			}
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
	}
}

// lineLimit ends a server's output at a line that is too long, which mcp-go would hold in memory whatever its size.
type lineLimit struct {
	from   io.Reader
	lose   context.CancelCauseFunc
	length int
}

func (l *lineLimit) Read(p []byte) (int, error) {
	n, err := l.from.Read(p)
	if i := bytes.LastIndexByte(p[:n], '\n'); i >= 0 {
		l.length = n - i - 1
	} else if l.length += n; l.length > maxMessage {
		err = tooLarge()
		l.lose(err)
	}
	return n, err
}

func tooLarge() error { return fmt.Errorf("it sent a message of more than %s", text.Size(maxMessage)) }

// deadlineWriter gives up on a server that no longer reads, since mcp-go's writes cannot be cancelled.
type deadlineWriter struct {
	*os.File
	lose context.CancelCauseFunc
}

func (w deadlineWriter) Write(p []byte) (int, error) {
	_ = w.SetWriteDeadline(time.Now().Add(writeTime)) // if it is closed, the write fails too
	n, err := w.File.Write(p)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		w.lose(fmt.Errorf("it has not read its input for %s", text.Duration(writeTime)))
	}
	return n, err
}
