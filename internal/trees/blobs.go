package trees

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"strings"
)

// maxBlob is the largest file that Blobs returns. Source code is smaller.
const maxBlob = 4 << 20

// Blobs reads many files through one git process, which starts with the first.
type Blobs struct {
	command *exec.Cmd
	in      io.WriteCloser
	out     *bufio.Reader
	err     error
}

// Blobs returns a reader, to be closed.
func (s Store) Blobs(ctx context.Context) *Blobs {
	return &Blobs{command: s.Command(ctx, "cat-file", "--batch")}
}

// Read returns a file of a tree or commit. It returns false if there is none,
// if it is too large, or on an error, which Close reports.
func (b *Blobs) Read(tree, path string) (content []byte, ok bool) {
	if b.err != nil || strings.ContainsAny(path, "\r\n") { // the requests are lines
		return nil, false
	}
	content, ok, b.err = b.read(tree + ":" + path)
	return content, ok && b.err == nil
}

func (b *Blobs) read(name string) (content []byte, ok bool, err error) {
	if b.out == nil {
		if err := b.start(); err != nil {
			return nil, false, err
		}
	}
	if _, err := fmt.Fprintln(b.in, name); err != nil {
		return nil, false, err
	}
	header, err := b.out.ReadString('\n')
	fields := strings.Fields(header) // "id type size", or the name and "missing"
	if err != nil || len(fields) != 3 || strings.HasPrefix(header, name) {
		return nil, false, err
	}
	size, err := strconv.Atoi(fields[2])
	if err != nil {
		return nil, false, err
	}
	if fields[1] != "blob" || size > maxBlob {
		_, err = b.out.Discard(size + 1)
		return nil, false, err
	}
	content = make([]byte, size+1)
	_, err = io.ReadFull(b.out, content)
	return content[:size], true, err
}

func (b *Blobs) start() (err error) {
	if b.in, err = b.command.StdinPipe(); err != nil {
		return err
	}
	out, err := b.command.StdoutPipe()
	if err != nil {
		return err
	}
	if err := b.command.Start(); err != nil {
		return err
	}
	b.out = bufio.NewReader(out)
	return nil
}

// Close ends the process, and returns the first error of any read.
func (b *Blobs) Close() error {
	if b.out != nil {
		b.in.Close()
		_, drainErr := io.Copy(io.Discard, b.out)
		b.err = errors.Join(b.err, drainErr, b.command.Wait())
	}
	if b.err != nil {
		return fmt.Errorf("git cat-file: %w", b.err)
	}
	return nil
}
