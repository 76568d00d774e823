package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/fsutil"
)

// Status describes the daemon.
func (c *Client) Status(ctx context.Context) (api.DaemonStatus, error) {
	return call[api.DaemonStatus](ctx, c, api.OpStatus, api.None{})
}

// Stop ends the daemon, and returns once it has let go of the state folder.
func (c *Client) Stop(ctx context.Context) (api.DaemonStatus, error) {
	stopped, err := call[api.DaemonStatus](ctx, c, api.OpStop, api.None{})
	if err != nil {
		return stopped, err
	}
	for deadline := time.Now().Add(startTime); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		lock, err := fsutil.TryLock(c.home.DaemonLock())
		if err == nil {
			return stopped, lock.Close()
		}
		if !errors.Is(err, fsutil.ErrLocked) {
			return stopped, err
		}
		if now, err := Existing(c.home).Status(ctx); err == nil && now.PID != stopped.PID {
			return stopped, nil // a waiting client has already started the next one
		}
	}
	return stopped, fmt.Errorf("the daemon (pid %d) does not stop; see %s", stopped.PID, c.home.DaemonLog())
}

// Patch returns a run's diff byte for byte.
func (c *Client) Patch(ctx context.Context, req api.EvidenceRequest) (io.ReadCloser, error) {
	return c.post(ctx, api.OpPatch, req)
}

// Undo says what an undo would do, or does it.
func (c *Client) Undo(ctx context.Context, req api.UndoRequest) (api.Undone, error) {
	return call[api.Undone](ctx, c, api.OpUndo, req)
}

// GC runs the reaper.
func (c *Client) GC(ctx context.Context, req api.GCRequest) (api.Reaped, error) {
	return call[api.Reaped](ctx, c, api.OpGC, req)
}

// Backup returns a copy of the database.
func (c *Client) Backup(ctx context.Context) (io.ReadCloser, error) {
	return c.post(ctx, api.OpBackup, api.None{})
}

// CheckAgents examines the agents in the daemon's environment, which is the one that counts.
func (c *Client) CheckAgents(ctx context.Context) ([]api.Diagnosis, error) {
	return call[[]api.Diagnosis](ctx, c, api.OpCheckAgents, api.None{})
}

// CreateToken returns the new token's secret. Its projects may be ids or names.
func (c *Client) CreateToken(ctx context.Context, token api.Token) (string, error) {
	return call[string](ctx, c, api.OpCreateToken, token)
}

// ConsentCode returns a new code for the consent page, and ends the one before.
func (c *Client) ConsentCode(ctx context.Context) (api.ConsentCode, error) {
	return call[api.ConsentCode](ctx, c, api.OpConsentCode, api.None{})
}

// Tokens lists the tokens.
func (c *Client) Tokens(ctx context.Context) ([]api.Token, error) {
	return call[[]api.Token](ctx, c, api.OpListTokens, api.None{})
}

// RevokeToken ends a token.
func (c *Client) RevokeToken(ctx context.Context, name string) error {
	_, err := call[api.None](ctx, c, api.OpRevokeToken, api.Token{Name: name})
	return err
}
