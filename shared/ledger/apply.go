package ledger

import (
	"errors"
	"slices"

	"nodemeta/internal/hinttag"
	"nodemeta/shared/fleet"
)

// ErrRefused marks a write that AWS would refuse again: IAM, an SCP or a tag policy forbids it.
var ErrRefused = errors.New("write refused")

// Write is one call. A delete passes each tag's value, so that it spares a tag that someone has just edited.
type Write struct {
	Delete bool
	Tags   fleet.Tags
}

// Outcome is how far a plan got.
type Outcome struct {
	Ours    fleet.Tags // our tags as they now stand
	Refused fleet.Tags
	Refusal error // the first one
}

// Apply hands the plan's writes to write, in the one order that survives a crash after any of them:
//
//  1. delete our stale tags, while the ledger still claims them;
//  2. write the ledger with the old and the new claims;
//  3. write the tags;
//  4. trim the ledger, or delete it when empty.
//
// Copied tags go in calls of their own, so a refusal of one blocks nothing else. Any other refusal ends the writes.
// The error is the first one that is no refusal.
func (p Plan) Apply(write func(Write) error) (Outcome, error) {
	run := run{state: p.from, write: write}
	run.state.Ours = slices.Clone(run.state.Ours)
	missing := p.Missing()

	toDelete := append(p.Stale(), p.deleteFirstForRoom(missing)...)
	err := run.send(Write{Delete: true, Tags: toDelete})
	if err == nil && len(missing) > 0 {
		err = run.claimAndSet(missing)
	}
	// After a refusal too: a claim to a tag that we never wrote would make it ours once someone writes it by hand.
	stateIsKnown := err == nil || errors.Is(err, ErrRefused)
	if last, needed := run.state.trim(); needed && stateIsKnown {
		err = run.call(last)
	}
	if errors.Is(err, ErrRefused) {
		err = nil
	}
	run.Ours = run.state.Ours
	return run.Outcome, err
}

// deleteFirstForRoom lists the changing tags for which the ledger cannot hold both the old and the new claim.
// It takes them from the end, so that taints stay in place for as long as possible.
func (p Plan) deleteFirstForRoom(missing fleet.Tags) fleet.Tags {
	var replaced fleet.Tags
	for _, tag := range missing {
		if old, ok := p.from.Ours.Get(tag.Key); ok && old.Value != tag.Value {
			replaced = append(replaced, old)
		}
	}
	excess := max(0, len(p.Keep)+len(replaced)-maxClaims)
	return replaced[len(replaced)-excess:]
}

// trim is the write that leaves the ledger claiming exactly our tags.
func (s State) trim() (last Write, needed bool) {
	if len(s.Ours) == 0 {
		return Write{Delete: true, Tags: fleet.Tags{s.ledger}}, s.ledger.Key != ""
	}
	exact := claiming(s.Ours)
	return Write{Tags: fleet.Tags{exact}}, exact != s.ledger
}

// run follows a group's tags through the writes that succeed.
type run struct {
	Outcome
	state State
	write func(Write) error
}

func (r *run) claimAndSet(missing fleet.Tags) error {
	both := claiming(slices.Concat(r.state.Ours, missing))
	after := slices.Concat(r.state.Others, r.state.Ours, missing).Map()
	fits := len(both.Value) <= fleet.MaxValueLength && len(after) < fleet.MaxTags
	if r.Refusal != nil && !fits {
		return r.Refusal // the tags that we may not delete hold the room
	}
	if both != r.state.ledger {
		if err := r.call(Write{Tags: fleet.Tags{both}}); err != nil {
			if errors.Is(err, ErrRefused) {
				r.Refused = append(r.Refused, missing...)
			}
			return err
		}
	}
	return r.send(Write{Tags: missing})
}

// send splits a write into calls: notes, then hints, then copied tags. A note goes before the hints that it speaks
// of, so that a crash never leaves them without it. The role's policy refuses a call that mixes hints with other keys.
func (r *run) send(all Write) error {
	var notes, hinted, copied fleet.Tags
	for _, tag := range all.Tags {
		switch hinttag.FamilyOf(tag.Key) {
		case hinttag.Note:
			notes = append(notes, tag)
		case hinttag.Copied:
			copied = append(copied, tag)
		default:
			hinted = append(hinted, tag)
		}
	}
	if len(notes) > 0 {
		if err := r.call(Write{all.Delete, notes}); err != nil {
			return err
		}
	}
	for tags := range slices.Chunk(hinted, maxPerCall) {
		if err := r.call(Write{all.Delete, tags}); err != nil {
			return err
		}
	}
	for tags := range slices.Chunk(copied, maxPerCall) {
		if err := r.sendCopied(Write{all.Delete, tags}); err != nil {
			return err
		}
	}
	return nil
}

// sendCopied tries a refused call again tag by tag, since a tag policy refuses the call over any one of them.
func (r *run) sendCopied(w Write) error {
	before := r.Outcome
	if err := r.call(w); !errors.Is(err, ErrRefused) {
		return err
	}
	if len(w.Tags) > 1 {
		r.Outcome = before
		for tag := range slices.Chunk(w.Tags, 1) {
			if err := r.sendCopied(Write{w.Delete, tag}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *run) call(w Write) error {
	if err := r.write(w); err != nil {
		if errors.Is(err, ErrRefused) {
			r.Refused = append(r.Refused, w.Tags...)
			if r.Refusal == nil {
				r.Refusal = err
			}
		}
		return err
	}
	for _, tag := range w.Tags {
		r.state.Ours = slices.DeleteFunc(r.state.Ours, func(old fleet.Tag) bool { return old.Key == tag.Key })
		switch {
		case tag.Key == Key:
			r.state.ledger = tag // a deleted ledger is the last write, and nothing reads it again
		case !w.Delete:
			r.state.Ours = append(r.state.Ours, tag)
		}
	}
	return nil
}
