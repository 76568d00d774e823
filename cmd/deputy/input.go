package main

import (
	"cmp"
	"context"
	"io"
	"os"

	"github.com/deputy/deputy/internal/text"
)

// textFrom returns what the user gave as an argument or in a file.
func textFrom(ctx context.Context, what string, args []string, file string) (string, error) {
	const maxFile = 4 << 20 // a MiB of text, in any encoding
	switch {
	case file != "" && len(args) > 0:
		return "", misusef("the %s is given both as an argument and as a file; give one of them", what)
	case len(args) > 0:
		return args[0], nil
	case file == "":
		return "", nil
	}
	in := os.Stdin
	if file != "-" {
		var err error
		if in, err = os.Open(file); err != nil {
			return "", misusef("cannot read the %s: %w; give the path of a text file", what, err)
		}
		defer in.Close()
	}
	data, err := interruptible(ctx, func() ([]byte, error) { return io.ReadAll(io.LimitReader(in, maxFile+1)) })
	if len(data) > maxFile {
		return "", misusef("%s is too large for the %s; shorten it", file, what)
	}
	decoded, decodeErr := text.Decode(data)
	if err := cmp.Or(err, decodeErr); err != nil {
		return "", misusef("cannot read the %s in %s: %w", what, file, err)
	}
	return decoded, nil
}

// interruptible lets Ctrl-C end a read from standard input.
func interruptible[T any](ctx context.Context, read func() (T, error)) (T, error) {
	var value, none T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
