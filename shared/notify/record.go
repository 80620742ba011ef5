package notify

import (
	"slices"
	"time"

	"nodemeta/shared/finding"
)

const (
	// lifetime is how long a finding stays open when only an event could show it.
	lifetime = 7 * 24 * time.Hour
	// denialLifetime is how long a permission must go without a denial before it counts as granted.
	// Only some runs of a sweep may use the permission, so this spans a whole sweep and the wait for the next.
	denialLifetime = 3 * time.Hour
	// lease is how long one invocation may take to tell the sinks before another tries.
	lease = 5 * time.Minute
)

// state is what the sinks, which are the SNS topic and Security Hub, should know of a finding.
type state string

const (
	open      state = "open"
	resolved  state = "resolved"
	withdrawn state = "withdrawn" // muted or expired: not known to be fixed, so people hear nothing
)

// unsure stands for what a sink was told while a send is under way. A send that times out or crashes may or may not
// have arrived, so the next try sends the finding's state whatever that is by then.
const unsure = "unsure"

// record is a finding in the table. It holds both what the sinks should believe and what each was told,
// so a send that fails is still owed, and one that succeeded is not repeated.
type record struct {
	Finding  finding.Finding  `json:"finding"`
	Scope    finding.Scope    `json:"scope"`
	Evidence finding.Evidence `json:"evidence,omitempty"`
	Cause    string           `json:"cause,omitempty"`

	State   state     `json:"state"`
	Opened  time.Time `json:"opened"`
	Expires time.Time `json:"expires,omitzero"`
	Leased  time.Time `json:"leasedUntil,omitzero"`

	ToldTopic finding.Severity `json:"toldTopic,omitempty"` // the worst severity announced
	ToldHub   string           `json:"toldHub,omitempty"`   // see hubMark

	revision string // of the stored item; empty if there is none
}

// keyOf puts the scope first, so that one query finds all the records under a scope.
func keyOf(scope finding.Scope, id string) string { return string(scope) + "#" + id }

func (r record) key() string { return keyOf(r.Scope, r.Finding.ID) }

func (r record) expired(now time.Time) bool { return !r.Expires.IsZero() && now.After(r.Expires) }

// seen is the record after a run has reported its finding.
func (r record) seen(f finding.Finding, now time.Time) (next record, changed bool) {
	if f.Muted {
		return r.close(withdrawn)
	}
	switch {
	case r.State != open || r.expired(now):
		r.State, r.Opened = open, now
	case r.outweighs(f), r.isCurrent(f, now):
		return r, false
	}
	r.Finding = f
	r.Scope = f.Scope
	r.Evidence = f.Evidence
	r.Cause = f.Cause
	r.Expires = expiry(f.Evidence, now)
	return r, true
}

// expiry is zero for a finding that a read can close.
func expiry(evidence finding.Evidence, now time.Time) time.Time {
	switch evidence {
	case finding.RefusalOnly:
		return now.Add(lifetime)
	case finding.Denial:
		return now.Add(denialLifetime)
	default:
		return time.Time{}
	}
}

// outweighs reports whether an open error says more than a new report of the same finding.
func (r record) outweighs(f finding.Finding) bool {
	if r.Finding.Severity != finding.Error {
		return false
	}
	// A refused launch outweighs a sweep's mere warning about the same template.
	warningAfterRefusal := r.Evidence != finding.Reading && f.Severity != finding.Error
	// A late event must not stop a clean read from resolving the finding.
	eventAfterReading := f.Evidence == finding.RefusalOnly && r.Evidence != finding.RefusalOnly
	return warningAfterRefusal || eventAfterReading
}

// isCurrent reports whether the record already says what the finding does. An expiry is put off once an hour at most.
func (r record) isCurrent(f finding.Finding, now time.Time) bool {
	same := r.Evidence == f.Evidence && r.Finding.Severity == f.Severity && slices.Equal(r.Finding.Keys, f.Keys)
	recent := r.Expires.IsZero() || expiry(r.Evidence, now).Sub(r.Expires) < time.Hour
	return same && recent
}

// unseen is the record after a run, whose reads began at started, has not reported its finding.
func (r record) unseen(coverage finding.Coverage, started, now time.Time) (next record, changed bool) {
	// A read that began before the finding opened may have missed it.
	disproved := coverage.Covers(r.Scope, r.Evidence) && !r.Opened.After(started)
	if r.Evidence == finding.Denial {
		disproved = disproved && r.expired(now)
	}
	switch {
	case disproved:
		return r.close(resolved)
	case r.Evidence == finding.RefusalOnly && r.expired(now):
		return r.close(withdrawn)
	}
	return r, false
}

func (r record) close(as state) (next record, changed bool) {
	if r.State != open {
		return r, false
	}
	r.State = as
	return r, true
}

// owesTopic is true once when a finding opens, once if it turns from a warning into an error,
// and once when it resolves.
func (r record) owesTopic() bool {
	if r.State == open {
		return r.ToldTopic != r.Finding.Severity && r.ToldTopic != finding.Error
	}
	return r.State == resolved && r.ToldTopic != ""
}

// hubMark changes whenever Security Hub needs an import, and is empty for a closed finding.
// The month is in it because Security Hub deletes findings that nobody updates.
func (r record) hubMark(now time.Time) string {
	if r.State != open {
		return ""
	}
	month := now.UTC().Format("2006-01")
	parts := append([]string{string(r.Finding.Severity), month}, r.Finding.Keys...)
	return finding.Hash(parts...)
}
