// Package notify tells people about a finding once when it opens and once when it resolves. A DynamoDB table
// remembers what is open and who was told. Conditional writes let only one of several concurrent invocations notify.
package notify

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"nodemeta/internal/run"
	"nodemeta/shared/finding"
)

// APIs are the SDK's clients, or the sandbox.
type APIs struct {
	DynamoDB    TableAPI
	SNS         TopicAPI
	SecurityHub HubAPI
}

// Tracker keeps the findings of one function.
type Tracker struct {
	APIs
	Function string
	Table    string
	Topic    string // an ARN; empty for no topic
	Chat     bool   // the topic takes Amazon Q's format
	Hub      bool
	JSON     bool // the topic takes the format for programs
}

// Account is where the findings are.
type Account struct{ Partition, ID, Region string }

const (
	// maxPerMessage is the most records in one notification, so that sending it ends within the lease.
	maxPerMessage = 500
	// maxAttempts bounds the tries to write a record that other invocations keep changing.
	maxAttempts = 4
	// maxQueries is the most scopes that are read one by one, rather than all at once.
	maxQueries = 8
)

// Track opens what a run found and resolves what it read and did not find. It also sends whatever is still owed
// for the records that it reads, which for a sweep is all of them. It returns how many of those are open errors.
//
// If another invocation writes a record first, a finding from a read is dropped, since the next sweep reads again.
// No sweep can see a refused call, so Track retries each refusal, and fails if one is still not in the table.
func (t *Tracker) Track(
	ctx context.Context, account Account, outcome run.Outcome, started time.Time,
) (openErrors int, err error) {
	openErrors, unstored, err := t.trackOnce(ctx, account, outcome, started)
	for attempt := 1; len(unstored) > 0; attempt++ {
		if attempt == maxAttempts {
			first := unstored[0]
			lost := fmt.Errorf("record finding %s on %q: %w", first.ID, first.Resource, errOvertaken)
			return openErrors, errors.Join(err, lost)
		}
		var fault error
		retry := run.Outcome{Report: finding.Result{Findings: unstored}}
		_, unstored, fault = t.trackOnce(ctx, account, retry, started)
		err = errors.Join(err, fault)
	}
	return openErrors, err
}

// trackOnce also gives the refusals whose records another invocation wrote first.
func (t *Tracker) trackOnce(
	ctx context.Context, account Account, outcome run.Outcome, started time.Time,
) (openErrors int, unstored []finding.Finding, err error) {
	records, err := t.loadAffected(ctx, outcome)
	if err != nil {
		return 0, nil, err
	}
	found := map[string]finding.Finding{}
	for _, f := range outcome.Report.Findings {
		key := keyOf(f.Scope, f.ID)
		found[key] = f
		quiet := f.Muted || f.Echo || duplicatesOpenError(f, records)
		if _, stored := records[key]; !stored && !quiet {
			records[key] = record{}
		}
	}
	now := time.Now()
	var due []record
	refusals := map[string]finding.Finding{} // those that are news, by key
	for _, key := range slices.Sorted(maps.Keys(records)) {
		r, changed := records[key].unseen(outcome.Coverage, started, now)
		f, isFound := found[key]
		if isFound {
			r, changed = records[key].seen(f, now)
		}
		if r.State == open && r.Finding.Severity == finding.Error {
			openErrors++
		}
		isRefusal := f.Evidence == finding.RefusalOnly || f.Evidence == finding.Confirmed
		newRefusal := isFound && changed && isRefusal
		if newRefusal {
			refusals[key] = f
		}
		needsWrite := changed || t.owes(r, now) || r.State != open
		if newRefusal || (needsWrite && !r.isLeased(now)) {
			due = append(due, r)
		}
	}
	for batch := range slices.Chunk(due, maxPerMessage) {
		overtaken, fault := t.leaseAndNotify(ctx, account, batch)
		err = errors.Join(err, fault)
		for _, key := range overtaken {
			if f, isRefusal := refusals[key]; isRefusal {
				unstored = append(unstored, f)
			}
		}
	}
	return openErrors, unstored, err
}

// duplicatesOpenError reports whether the finding is a refusal whose template could not be read,
// on a resource that has the same error open. Its id differs only for lack of the template.
func duplicatesOpenError(f finding.Finding, records map[string]record) bool {
	if f.Evidence != finding.RefusalOnly || f.LaunchTemplate != "" {
		return false
	}
	for _, r := range records {
		if r.Scope == f.Scope && r.State == open && r.Finding.Rule == f.Rule && r.Finding.Severity == finding.Error {
			return true
		}
	}
	return false
}

// Opens reports whether any of the findings is not open yet.
func (t *Tracker) Opens(ctx context.Context, findings []finding.Finding) (bool, error) {
	records, err := t.loadAffected(ctx, run.Outcome{Report: finding.Result{Findings: findings}})
	isNew := func(f finding.Finding) bool { return records[keyOf(f.Scope, f.ID)].State != open }
	return slices.ContainsFunc(findings, isNew), err
}

// loadAffected reads the records that an outcome could change.
func (t *Tracker) loadAffected(ctx context.Context, outcome run.Outcome) (map[string]record, error) {
	all := slices.Concat(outcome.Coverage.Read, outcome.Coverage.Launched)
	for _, f := range outcome.Report.Findings {
		all = append(all, f.Scope)
	}
	slices.Sort(all) // a scope sorts before those under it
	var scopes []finding.Scope
	for _, scope := range all {
		if len(scopes) == 0 || !scopes[len(scopes)-1].Holds(scope) {
			scopes = append(scopes, scope)
		}
	}
	if outcome.End.Swept || len(scopes) > maxQueries {
		scopes = []finding.Scope{""}
	}
	records := map[string]record{}
	for _, scope := range scopes {
		if err := t.load(ctx, scope, records); err != nil {
			return nil, err
		}
	}
	return records, nil
}

func (t *Tracker) owesTopic(r record) bool { return t.Topic != "" && r.owesTopic() }

func (t *Tracker) owesHub(r record, now time.Time) bool { return t.Hub && r.ToldHub != r.hubMark(now) }

func (t *Tracker) owes(r record, now time.Time) bool { return t.owesTopic(r) || t.owesHub(r, now) }
