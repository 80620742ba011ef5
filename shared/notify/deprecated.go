package notify

import (
	"context"
	"time"

	"nodemeta/internal/run"
	"nodemeta/shared/finding"
)

// Report opens what a run found, and resolves what it read and did not find.
//
// Deprecated: use Track.
func (t *Tracker) Report(
	ctx context.Context, account Account, result finding.Result, started time.Time,
) (openErrors int, err error) {
	outcome, _ := run.Unflatten(result, nil)
	return t.Track(ctx, account, outcome, started)
}
