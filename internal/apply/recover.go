package apply

import (
	"context"
	"os"
)

// Recover deals with a swap that was interrupted. One that had begun is
// finished, or taken back if the user's later edits are in the way of that.
func (f Files) Recover(ctx context.Context, swap Swap) (finished bool, stuck []string, err error) {
	if err := os.RemoveAll(stagingFolder(f.Root, swap)); err != nil {
		return false, nil, err
	}
	back, stuck, err := f.replan(ctx, swap.Reversed())
	if err != nil || (len(back.changes) == 0 && len(stuck) == 0) {
		return false, nil, err
	}
	if forward, conflicts, err := f.replan(ctx, swap); err == nil && len(conflicts) == 0 && forward.Write(ctx) == nil {
		return true, nil, nil
	}
	stuck, err = f.TakeBack(ctx, swap)
	return false, stuck, err
}

// TakeBack undoes as much of a swap as was written. The stuck files were edited since, and are left alone.
func (f Files) TakeBack(ctx context.Context, swap Swap) (stuck []string, err error) {
	back, stuck, err := f.replan(ctx, swap.Reversed())
	if err != nil {
		return nil, err
	}
	return stuck, back.Write(ctx)
}

// replan goes file by file, since a rename may have been cut in half.
func (f Files) replan(ctx context.Context, swap Swap) (*Plan, []string, error) {
	edits, err := f.Store.Edits(ctx, swap.Before, swap.After, false)
	if err != nil {
		return nil, nil, err
	}
	plan, conflicts, err := f.plan(ctx, edits, swap)
	if err == nil {
		plan.staging = stagingFolder(f.Root, swap)
	}
	return plan, conflicts, err
}
