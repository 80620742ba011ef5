package userdata

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// systemVariables are set by the shell or by systemd before a script starts.
var systemVariables = strings.Fields(`BASH BASHPID BASH_SOURCE BASH_VERSION EUID HOME HOSTNAME HOSTTYPE
	INSTANCE_ID LANG LINENO LOGNAME MACHTYPE OSTYPE PATH PPID PWD RANDOM SECONDS SHELL SHLVL TERM UID USER _`)

// mayBeInherited tells whether a variable that the script did not set could have a value.
func mayBeInherited(t *trial, name string) bool {
	return slices.Contains(systemVariables, name) || syntax.ValidName(name) && t.get(unseenVariables).isSet()
}

// startsEmpty is true of the variable that scripts extend without having set it. Any other unset
// variable is unknown, since it may be a template's.
func startsEmpty(t *trial, name string) bool {
	return name == "KUBELET_EXTRA_ARGS" && !mayBeInherited(t, name)
}

func lookUp(t *trial, name string) value {
	if syntax.ValidName(name) {
		return t.get(variable(name))
	}
	args := t.get(arguments)
	position, err := strconv.Atoi(name)
	switch {
	case name == "@" || name == "*":
		return args
	case name == "#" && args.array:
		return scalar(strconv.Itoa(len(args.words)))
	case err != nil || position < 1 || !args.array:
		return scalar(unknown)
	case position > len(args.words):
		return value{}
	}
	return scalar(args.words[position-1])
}

// assign keeps the variable's attributes.
func assign(t *trial, name string, v value) {
	if !syntax.ValidName(name) {
		return
	}
	old := t.get(variable(name))
	if old.opaque {
		return
	}
	v.exported = old.exported || t.get(exportAll).isSet()
	t.set(variable(name), v)
}

func export(t *trial, name string, exported bool) {
	v := t.get(variable(name))
	v.exported = exported
	t.set(variable(name), v)
}

func (s *shell) assignment(t *trial, a *syntax.Assign) {
	name := a.Name.Value
	var v value
	switch {
	case a.Index != nil:
		assign(t, name, scalar(unknown))
		return
	case a.Array != nil:
		v = list(nil)
		for _, element := range a.Array.Elems {
			if element.Index != nil || element.Value == nil {
				assign(t, name, scalar(unknown))
				return
			}
			v.words = append(v.words, s.fields(t, element.Value)...)
		}
	default:
		v = scalar(s.literal(t, a.Value))
	}
	old := t.get(variable(name))
	if a.Append && !old.isSet() && mayBeInherited(t, name) {
		old = scalar(unknown)
	}
	switch {
	case a.Append && v.array:
		v.words = slices.Concat(old.words, v.words)
	case a.Append:
		v.words[0] = old.text() + v.text()
	}
	if a.Array == nil && old.array && len(old.words) > 0 {
		v = list(append(v.words, old.words[1:]...))
	}
	assign(t, name, v)
}

// declare is export, local, readonly, declare and typeset.
func (s *shell) declare(t *trial, c *syntax.DeclClause) outcome {
	variant, options := c.Variant.Value, ""
	for _, a := range c.Args {
		if a.Name != nil {
			s.declareOne(t, variant, options, a)
			continue
		}
		for _, field := range s.fields(t, a.Value) {
			name, text, assigns := strings.Cut(field, "=")
			switch {
			case strings.HasPrefix(field, "-"):
				options += field
			case !known(name):
				t.world = s.forgetVariables(t.world)
			case syntax.ValidName(name):
				quoted := &syntax.Word{Parts: []syntax.WordPart{&syntax.SglQuoted{Value: text}}}
				s.declareOne(t, variant, options, &syntax.Assign{Name: &syntax.Lit{Value: name}, Value: quoted, Naked: !assigns})
			}
		}
	}
	return outcome{ok: t.world}
}

func (s *shell) declareOne(t *trial, variant, options string, a *syntax.Assign) {
	if strings.ContainsAny(options, "fFp") {
		return
	}
	name := a.Name.Value
	isLocal := variant != "export" && variant != "readonly" && !strings.Contains(options, "g") && s.frame.body != nil
	if isLocal && !slices.Contains(s.frame.locals, variable(name)) {
		s.frame.locals = append(s.frame.locals, variable(name))
	}
	switch {
	case !a.Naked:
		s.assignment(t, a)
	case isLocal:
		t.set(variable(name), scalar(""))
	}
	switch {
	case variant == "export":
		export(t, name, !strings.Contains(options, "n"))
		return
	case strings.Contains(options, "n"):
		// Assignments to a reference change the variable that it names.
		t.world = s.mayChange(t.world, variable(t.get(variable(name)).text()))
		fallthrough
	case strings.ContainsAny(options, "Aluic"):
		t.set(variable(name), value{words: []string{unknown}, opaque: true})
	}
	if strings.Contains(options, "x") {
		export(t, name, true)
	}
}

// inherit gives the world as a new process sees it.
func (s *shell) inherit(w world) world {
	slots := map[slot][]value{}
	for name, options := range w.process.slots {
		s.spend(itemCost)
		if name == workingDirectory || name == unseenVariables {
			slots[name] = options
		}
		if name.kind != variableKind || !blurred(options).exported {
			continue
		}
		for _, v := range options {
			if !v.exported || v.array {
				v = value{}
			}
			slots[name] = s.union(slots[name], []value{v})
		}
	}
	return world{&table{slots}, w.machine}
}

func (s *shell) forgetVariables(w world) world {
	slots := map[slot][]value{unseenVariables: {scalar("true")}}
	for name, options := range w.process.slots {
		s.spend(itemCost)
		if name.kind == variableKind && name != arguments {
			options = s.union(options, []value{blurred(options)})
		}
		if name != unseenVariables {
			slots[name] = options
		}
	}
	return world{&table{slots}, w.machine}
}

// forgetArithmetic makes the variables that arithmetic assigns to unknown.
func (s *shell) forgetArithmetic(w world, root syntax.Node) world {
	syntax.Walk(root, func(node syntax.Node) bool {
		if node == nil {
			s.ascend()
			return true
		}
		var target syntax.ArithmExpr
		switch n := node.(type) {
		case *syntax.UnaryArithm:
			if n.Op == syntax.Inc || n.Op == syntax.Dec {
				target = n.X
			}
		case *syntax.BinaryArithm:
			if op := n.Op.String(); strings.HasSuffix(op, "=") && !slices.Contains([]string{"==", "!=", "<=", ">="}, op) {
				target = n.X
			}
		}
		if word, ok := target.(*syntax.Word); ok {
			w = s.set(w, variable(word.Lit()), blurred(w.options(variable(word.Lit()))))
		}
		return s.descend()
	})
	return w
}

// setOptions is the set builtin.
func setOptions(t *trial, args []string) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg == "--" {
			t.set(arguments, list(args[i+1:]))
			return
		}
		if !strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "+") {
			t.set(arguments, list(args[i:]))
			return
		}
		concernsExport := strings.Contains(arg, "a")
		if strings.HasSuffix(arg, "o") && i+1 < len(args) {
			i++
			concernsExport = concernsExport || args[i] == "allexport"
		}
		if concernsExport && arg[0] == '-' {
			t.set(exportAll, scalar("true"))
		} else if concernsExport {
			t.set(exportAll, value{})
		}
	}
}

func shift(t *trial, args []string) {
	count, err := 1, error(nil)
	if len(args) > 0 {
		count, err = strconv.Atoi(args[0])
	}
	old := t.get(arguments)
	if err != nil || !old.array {
		t.set(arguments, scalar(unknown))
	} else if count >= 0 && count <= len(old.words) {
		t.set(arguments, list(old.words[count:]))
	}
}
