package userdata

import (
	"cmp"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"
)

// truth is ordered so that "and" is min and "or" is max.
type truth int

const (
	no truth = iota
	maybe
	yes
)

func truthOf(holds bool) truth {
	if holds {
		return yes
	}
	return no
}

func (v truth) not() truth { return yes - v }

func (v truth) outcome(t *trial) outcome {
	switch v {
	case yes:
		return outcome{ok: t.world}
	case no:
		return outcome{failed: t.world}
	}
	return either(t.world)
}

// testExpression decides [[ ]].
func (s *shell) testExpression(t *trial, expression syntax.TestExpr) truth {
	defer s.ascend()
	if !s.descend() {
		return maybe
	}
	switch e := expression.(type) {
	case *syntax.Word:
		return notEmpty(s.literal(t, e))
	case *syntax.ParenTest:
		return s.testExpression(t, e.X)
	case *syntax.UnaryTest:
		if e.Op == syntax.TsNot {
			return s.testExpression(t, e.X).not()
		}
		if operand, ok := e.X.(*syntax.Word); ok {
			return testArguments(t, []string{e.Op.String(), s.literal(t, operand)})
		}
	case *syntax.BinaryTest:
		left, isWord := e.X.(*syntax.Word)
		right, alsoWord := e.Y.(*syntax.Word)
		switch {
		case e.Op == syntax.AndTest:
			return min(s.testExpression(t, e.X), s.testExpression(t, e.Y))
		case e.Op == syntax.OrTest:
			return max(s.testExpression(t, e.X), s.testExpression(t, e.Y))
		case !isWord || !alsoWord:
			return maybe
		case e.Op == syntax.TsMatch || e.Op == syntax.TsMatchShort:
			return s.matches(t, s.literal(t, left), right)
		case e.Op == syntax.TsNoMatch:
			return s.matches(t, s.literal(t, left), right).not()
		}
		return compare(s.literal(t, left), e.Op.String(), s.literal(t, right))
	}
	return maybe
}

// testArguments decides test and [ ].
func testArguments(t *trial, args []string) truth {
	switch {
	case len(args) == 0:
		return no
	case len(args) == 1:
		return notEmpty(args[0])
	case len(args) <= 4 && args[0] == "!":
		return testArguments(t, args[1:]).not()
	case len(args) == 3:
		return compare(args[0], args[1], args[2])
	case len(args) > 2:
		return maybe
	case args[0] == "-n":
		return notEmpty(args[1])
	case args[0] == "-z":
		return notEmpty(args[1]).not()
	case args[0] == "-e" || args[0] == "-f" || args[0] == "-r":
		if t.get(fileSlot(t.absolute(args[1]))).isSet() {
			return yes
		}
	}
	return maybe
}

func notEmpty(text string) truth {
	if text != "" && strings.ReplaceAll(text, unknown, "") == "" {
		return maybe
	}
	return truthOf(text != "")
}

func compare(left, operator, right string) truth {
	if !known(left + right) {
		return maybe
	}
	switch operator {
	case "=", "==":
		return truthOf(left == right)
	case "!=":
		return truthOf(left != right)
	}
	x, errX := strconv.Atoi(left)
	y, errY := strconv.Atoi(right)
	if errX != nil || errY != nil {
		return maybe
	}
	order := cmp.Compare(x, y)
	holds, ok := map[string]bool{
		"-eq": order == 0, "-ne": order != 0, "-lt": order < 0, "-le": order <= 0, "-gt": order > 0, "-ge": order >= 0,
	}[operator]
	if !ok {
		return maybe
	}
	return truthOf(holds)
}

func (s *shell) matches(t *trial, subject string, word *syntax.Word) truth {
	glob := s.pattern(t, word)
	if glob == "*" {
		return yes
	}
	expr, err := pattern.Regexp(glob, pattern.EntireString)
	if err != nil || !known(subject) {
		return maybe
	}
	compiled := s.compile(expr, len(subject))
	if compiled == nil {
		return maybe
	}
	return truthOf(compiled.MatchString(subject))
}
