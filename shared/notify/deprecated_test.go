package notify_test

import (
	"testing"
	"time"

	"nodemeta/internal/testbed"
	"nodemeta/shared/finding"
)

func TestReportOpensAndResolves(t *testing.T) {
	a := testbed.New()
	f := seenBy(finding.Reading)
	for i, result := range []finding.Result{
		{Findings: []finding.Finding{f}},
		{Coverage: finding.Coverage{Read: []finding.Scope{f.Scope}}},
	} {
		open, err := trackerOf(a).Report(t.Context(), here, result, time.Now())
		testbed.Equal(t, "open errors and error", []any{1 - i, nil}, []any{open, err})
	}
	told(t, a, opened, resolved)
}
