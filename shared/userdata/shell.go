package userdata

import (
	"errors"
	"io"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// shell follows one process through a script. Where a condition is not known it takes both ways,
// and joins the worlds afterwards.
type shell struct {
	*boot
	input  string // standard input
	output *slot  // where standard output goes, if that is of interest
	level  int    // of scripts within scripts
	exited outcome
	frame  *frame
	loops  []*loop
}

// frame is a running function or sourced file.
type frame struct {
	caller   *frame
	body     *syntax.Stmt
	locals   []slot
	returned outcome
}

var shellName = regexp.MustCompile(`^(ba|da|a|k|z)?sh$`)

// isShellScript is true also of a script that names no interpreter.
func isShellScript(script string) bool {
	line, _, _ := strings.Cut(strings.TrimLeft(script, " \t\n"), "\n")
	interpreter, ok := strings.CutPrefix(line, "#!")
	return !ok || slices.ContainsFunc(strings.Fields(interpreter), func(word string) bool {
		return shellName.MatchString(path.Base(word))
	})
}

// shallowReader fails once its caller's stack is deep. The shell parser recurses without limit,
// reads a kilobyte at a time, and offers no other way to stop it before the stack overflows.
type shallowReader struct{ io.Reader }

func (r shallowReader) Read(p []byte) (int, error) {
	const maxFrames = 20 * maxDepth
	if runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		return 0, errTooComplex
	}
	return r.Reader.Read(p)
}

// thinComments blanks the tail of a long run of comments, since the parser recurses for each.
func thinComments(script string) string {
	var thinned strings.Builder
	run := 0
	for line := range strings.Lines(script) {
		if text := strings.TrimSpace(line); isPlainComment(text) {
			if run++; run > maxDepth {
				line = "\n"
			}
		} else if text != "" {
			run = 0
		}
		thinned.WriteString(line)
	}
	return thinned.String()
}

// parse reports a syntax error only in a script that could have mattered.
func (s *shell) parse(script string) (statements []*syntax.Stmt, ok bool) {
	if s.level > maxLevels {
		s.fail(errTooDeep)
	}
	if !s.affordTree(script) {
		return nil, false
	}
	file, err := syntax.NewParser().Parse(shallowReader{strings.NewReader(thinComments(mask(foreignVariable, script)))}, "")
	if err == nil {
		return file.Stmts, true
	}
	line := 0
	if located, ok := errors.AsType[syntax.ParseError](err); ok {
		line = int(located.Pos.Line())
	} else if located, ok := errors.AsType[syntax.LangError](err); ok {
		line = int(located.Pos.Line())
	}
	if errors.Is(err, errTooComplex) {
		s.fail(errTooComplex)
	} else if concernsKubelet(script) {
		s.fail(syntaxError("shell script", line, "invalid syntax"))
	}
	return nil, false
}

// execute runs a script as a new process, which inherits only what is exported.
func (s *shell) execute(w world, script string, args []string) outcome {
	if !w.reached() || !s.spend(len(script)) || !isShellScript(script) {
		return either(w)
	}
	return s.subshell(w, func(child *shell) outcome {
		child.level++
		statements, ok := child.parse(script)
		if !ok {
			return either(w)
		}
		return child.list(s.set(s.inherit(w), arguments, list(args)), statements)
	})
}

// subshell keeps, of what run changes, only what outlives a process.
func (s *shell) subshell(w world, run func(child *shell) outcome) outcome {
	child := &shell{boot: s.boot, input: s.input, output: s.output, level: s.level}
	child.frame = &frame{caller: s.frame}
	ended := run(child)
	return s.merge(s.merge(ended, child.exited), child.frame.returned).then(func(after world) world {
		return world{w.process, after.machine}
	})
}

func (s *shell) list(w world, statements []*syntax.Stmt) outcome {
	result := outcome{ok: w}
	for _, statement := range statements {
		result = s.statement(s.anyStatus(result), statement)
	}
	return result
}

func (s *shell) statement(w world, statement *syntax.Stmt) outcome {
	defer s.ascend()
	if !s.descend() || !w.reached() {
		return outcome{}
	}
	if statement.Background {
		foreground := *statement
		foreground.Background = false
		return either(s.anyStatus(s.subshell(w, func(child *shell) outcome { return child.statement(w, &foreground) })))
	}
	var result outcome
	if len(statement.Redirs) == 0 {
		result = s.command(w, statement.Cmd)
	} else {
		result = s.each(w, func(t *trial) outcome { return s.redirected(t, statement) })
	}
	if statement.Negated {
		return result.negated()
	}
	return result
}

func (s *shell) command(w world, command syntax.Command) outcome {
	switch c := command.(type) {
	case *syntax.CallExpr:
		return s.each(w, func(t *trial) outcome { return s.simpleCommand(t, c) })
	case *syntax.DeclClause:
		return s.each(w, func(t *trial) outcome { return s.declare(t, c) })
	case *syntax.TestClause:
		return s.each(w, func(t *trial) outcome { return s.testExpression(t, c.X).outcome(t) })
	case *syntax.Block:
		return s.list(w, c.Stmts)
	case *syntax.Subshell:
		return s.subshell(w, func(child *shell) outcome { return child.list(w, c.Stmts) })
	case *syntax.BinaryCmd:
		return s.binary(w, c)
	case *syntax.IfClause:
		return s.ifClause(w, c)
	case *syntax.CaseClause:
		return s.each(w, func(t *trial) outcome { return s.caseClause(t, c) })
	case *syntax.WhileClause:
		return s.whileClause(w, c)
	case *syntax.ForClause:
		return s.each(w, func(t *trial) outcome { return s.forClause(t, c) })
	case *syntax.FuncDecl:
		if c.Name != nil {
			w = s.set(w, slot{functionKind, c.Name.Value}, value{body: c.Body})
		}
	case *syntax.TimeClause:
		if c.Stmt != nil {
			return s.statement(w, c.Stmt)
		}
	case *syntax.ArithmCmd, *syntax.LetClause:
		w = s.forgetArithmetic(w, c)
	}
	return either(w)
}

func (s *shell) binary(w world, c *syntax.BinaryCmd) outcome {
	switch c.Op {
	case syntax.AndStmt:
		left := s.statement(w, c.X)
		if !isTest(c.X) {
			left.failed = s.abandon(left.failed)
		}
		return s.merge(s.statement(left.ok, c.Y), outcome{failed: left.failed})
	case syntax.OrStmt:
		left := s.statement(w, c.X)
		return s.merge(outcome{ok: left.ok}, s.statement(left.failed, c.Y))
	}
	return s.pipe(w, c.X, c.Y)
}

// isTest tells a question from a step that can fail.
func isTest(statement *syntax.Stmt) bool {
	switch c := statement.Cmd.(type) {
	case *syntax.BinaryCmd:
		return isTest(c.Y)
	case *syntax.CallExpr:
		return len(c.Args) > 0 && slices.Contains([]string{"[", "test", "grep"}, c.Args[0].Lit())
	case *syntax.TestClause, *syntax.ArithmCmd:
		return true
	}
	return false
}

func (s *shell) ifClause(w world, c *syntax.IfClause) outcome {
	var result outcome
	for ; c != nil; c = c.Else {
		condition := s.list(w, c.Cond)
		result = s.merge(result, s.list(condition.ok, c.Then))
		w = condition.failed
	}
	return s.merge(result, outcome{ok: w})
}

func (s *shell) caseClause(t *trial, c *syntax.CaseClause) outcome {
	subject := s.literal(t, c.Word)
	matches := make([]truth, len(c.Items))
	for i, item := range c.Items {
		for _, pattern := range item.Patterns {
			matches[i] = max(matches[i], s.matches(t, subject, pattern))
		}
	}
	var result outcome
	var falling world
	untested := t.world
	for i, item := range c.Items {
		entering := falling
		if matches[i] != no {
			entering = s.join(entering, untested)
		}
		if matches[i] == yes {
			untested = world{}
		}
		body := s.list(entering, item.Stmts)
		falling = world{}
		switch item.Op {
		case syntax.Fallthrough:
			falling = s.anyStatus(body)
		case syntax.Resume:
			untested = s.join(untested, s.anyStatus(body))
		default:
			result = s.merge(result, body)
		}
	}
	return s.merge(result, outcome{ok: s.join(untested, falling)})
}

// callFunction does not follow a function into itself: that is a retry, whose rounds are alike.
func (s *shell) callFunction(w world, body *syntax.Stmt, args []string) outcome {
	for f := s.frame; f != nil; f = f.caller {
		if f.body == body {
			return either(w)
		}
	}
	f := &frame{caller: s.frame, body: body, locals: []slot{arguments}}
	return s.within(w, f, func() outcome { return s.statement(s.set(w, arguments, list(args)), body) })
}

// within runs in a frame, and then gives the frame's local variables their values from before.
func (s *shell) within(before world, f *frame, run func() outcome) outcome {
	s.frame = f
	ended := run()
	s.frame = f.caller
	return s.restore(s.merge(ended, f.returned), before, f.locals)
}

func (s *shell) restore(result outcome, before world, slots []slot) outcome {
	return result.then(func(w world) world {
		for _, local := range slots {
			w = s.set(w, local, before.options(local)...)
		}
		return w
	})
}

// source runs code in this process. Code that cannot be seen may set any variable.
func (s *shell) source(w world, script string) outcome {
	s.level++
	defer func() { s.level-- }()
	statements, ok := s.parse(script)
	result := s.list(w, statements)
	for line := range strings.Lines(script) {
		ok = ok && strings.TrimSpace(line) != unknown
	}
	if !ok {
		return either(s.anyStatus(result)).then(s.forgetVariables)
	}
	return result
}
