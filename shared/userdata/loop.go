package userdata

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// loop collects the worlds that leave a round early.
type loop struct{ broke, continued world }

// repeat follows a loop exactly while it is certain to go on. Once it may have ended, whatever a
// round changes becomes unknown, until a round changes nothing new.
func (b *budget) repeat(w world, round func(world) (again, done world)) world {
	const maxCertainRounds = 64
	var ended world
	changing := map[slot]bool{}
	for rounds := 0; ; rounds++ {
		again, done := round(w)
		if ended = b.join(ended, done); !again.reached() {
			return ended
		}
		if !ended.reached() && rounds < maxCertainRounds {
			w = again
			continue
		}
		count := len(changing)
		if w = b.widen(w, again, changing); len(changing) == count {
			return cmp.Or(ended, w)
		}
	}
}

// widen allows for any number of rounds like the one that turned before into after, and adds the
// slots that it changed to changing.
func (b *budget) widen(before, after world, changing map[slot]bool) world {
	w := b.join(before, after)
	for _, part := range []*table{w.process, w.machine} {
		for s, options := range part.slots {
			old := before.options(s)
			for _, v := range options {
				if !b.spend(itemCost+v.size()*len(old)) || slices.ContainsFunc(old, v.equal) {
					continue
				}
				changing[s] = true
				// A launch or a function is set outright, never built on its earlier value.
				if s.kind != functionKind && s.kind != launchKind {
					w = b.set(w, s, append(slices.Clip(w.options(s)), extrapolate(old, v))...)
				}
			}
		}
	}
	return w
}

// extrapolate keeps the start of a value that a loop only appends to.
func extrapolate(old []value, v value) value {
	grew := slices.ContainsFunc(old, func(o value) bool {
		return o.text() != "" && strings.HasPrefix(strings.Join(v.words, " "), strings.Join(o.words, " "))
	})
	if !grew {
		return blurred([]value{v})
	}
	v.words = slices.Clone(v.words)
	v.words[len(v.words)-1] += unknown
	return v
}

func (s *shell) round(w world, body []*syntax.Stmt) (again, broke world) {
	l := &loop{}
	s.loops = append(s.loops, l)
	w = s.anyStatus(s.list(w, body))
	s.loops = s.loops[:len(s.loops)-1]
	return s.join(w, l.continued), l.broke
}

func (s *shell) whileClause(w world, c *syntax.WhileClause) outcome {
	return either(s.repeat(w, func(w world) (world, world) {
		condition := s.list(w, c.Cond)
		if c.Until {
			condition = condition.negated()
		}
		again, broke := s.round(condition.ok, c.Do)
		return again, s.join(condition.failed, broke)
	}))
}

func (s *shell) forClause(t *trial, c *syntax.ForClause) outcome {
	over, ok := c.Loop.(*syntax.WordIter)
	if !ok {
		return either(s.anyRounds(s.forgetArithmetic(t.world, c.Loop), c.Do))
	}
	items := s.fields(t, over.Items...)
	if !over.InPos.IsValid() {
		items = t.get(arguments).words
	}
	w, ended := t.world, world{}
	for _, item := range items {
		w = s.set(w, variable(over.Name.Value), scalar(item))
		if c.Select || !known(item) || strings.ContainsAny(item, "*?") {
			w = s.anyRounds(s.set(w, variable(over.Name.Value), scalar(unknown)), c.Do)
			continue
		}
		var broke world
		w, broke = s.round(w, c.Do)
		ended = s.join(ended, broke)
	}
	return either(s.join(ended, w))
}

// anyRounds runs a body an unknown number of times, which may be none.
func (s *shell) anyRounds(w world, body []*syntax.Stmt) world {
	return s.repeat(w, func(w world) (world, world) {
		again, broke := s.round(w, body)
		return again, s.join(w, broke)
	})
}

// leaveLoop is break and continue.
func (s *shell) leaveLoop(w world, name string, args []string) outcome {
	if len(s.loops) == 0 {
		return either(w)
	}
	count := 1
	if len(args) > 0 {
		count, _ = strconv.Atoi(args[0])
	}
	l := s.loops[len(s.loops)-min(max(count, 1), len(s.loops))]
	if name == "break" {
		l.broke = s.join(l.broke, w)
	} else {
		l.continued = s.join(l.continued, w)
	}
	return outcome{}
}
