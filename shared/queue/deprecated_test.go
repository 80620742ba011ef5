package queue_test

import (
	"context"
	"testing"

	"nodemeta/internal/testbed"
	"nodemeta/shared/finding"
	"nodemeta/shared/queue"
)

func TestTheDeprecatedFunctionsCarryAWholeResult(t *testing.T) {
	work := func(_ context.Context, cause string, subject queue.Subject) (finding.Result, error) {
		found := []finding.Finding{{Resource: cause + " " + subject.Cluster}}
		return finding.Result{Findings: found, Wait: true, Swept: subject.EndsSweep}, nil
	}
	want := finding.Result{Findings: []finding.Finding{{Resource: "e a"}, {Resource: "e b"}}, Wait: true}
	got, err := queue.Queue{}.Dispatch(t.Context(), "e", clusters(), work)
	testbed.Equal(t, "Dispatch", []any{want, nil}, []any{got, err})

	want.Swept = true
	got, err = queue.Queue{}.Sweep(t.Context(), "e", clusters(), true, work)
	testbed.Equal(t, "Sweep", []any{want, nil}, []any{got, err})

	want = finding.Result{Findings: want.Findings[:1], Wait: true}
	got, err = queue.Handle(t.Context(), "e", `{"v":1,"kind":"cluster","cluster":"a"}`, work)
	testbed.Equal(t, "Handle", []any{want, nil}, []any{got, err})
}
