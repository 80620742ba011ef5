package userdata

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/pattern"
	"mvdan.cc/sh/v3/syntax"
)

// bindings is all the environment that package expand sees. Every substitution in a word is first
// worked out and paid for here, and replaced by a reference to its result, which leaves expand
// the quoting, splitting and braces.
type bindings struct {
	values    []value
	separator value // IFS
}

func (e *bindings) Get(name string) expand.Variable {
	// An answer for every name keeps "~user" from being looked up on this machine.
	v := scalar(unknown)
	if index, err := strconv.Atoi(strings.TrimPrefix(name, "v")); err == nil && index < len(e.values) {
		v = e.values[index]
	} else if name == "IFS" {
		v = e.separator
	}
	if v.array {
		return expand.Variable{Set: true, Kind: expand.Indexed, List: append([]string{}, v.words...)}
	}
	return expand.Variable{Set: v.isSet(), Kind: expand.String, Str: v.text()}
}

func (*bindings) Each(func(string, expand.Variable) bool) {}

func (e *bindings) bind(v value, joined bool) *syntax.ParamExp {
	reference := &syntax.ParamExp{Param: &syntax.Lit{Value: "v" + strconv.Itoa(len(e.values))}}
	e.values = append(e.values, v)
	if v.array && joined {
		reference.Index = literalWord("*")
	} else if v.array {
		reference.Index = literalWord("@")
	}
	return reference
}

func literalWord(text string) *syntax.Word {
	return &syntax.Word{Parts: []syntax.WordPart{&syntax.Lit{Value: text}}}
}

func (s *shell) resolve(t *trial, word *syntax.Word) (*expand.Config, *syntax.Word) {
	const maxSeparators = 8
	env := &bindings{}
	resolved := &syntax.Word{}
	if word != nil {
		resolved.Parts = s.resolveParts(t, env, word.Parts)
	}
	if len(env.values) > 0 {
		if ifs := t.get(variable("IFS")); known(ifs.text()) && len(ifs.text()) <= maxSeparators {
			env.separator = ifs
		}
	}
	return &expand.Config{Env: env}, resolved
}

func (s *shell) resolveParts(t *trial, env *bindings, parts []syntax.WordPart) []syntax.WordPart {
	defer s.ascend()
	if !s.descend() {
		return nil
	}
	resolved := make([]syntax.WordPart, 0, len(parts))
	for _, part := range parts {
		result, joined := scalar(unknown), false
		switch p := part.(type) {
		case *syntax.Lit:
			s.spend(itemCost + len(p.Value))
			resolved = append(resolved, p)
			continue
		case *syntax.SglQuoted:
			s.spend(itemCost + len(p.Value))
			resolved = append(resolved, p)
			continue
		case *syntax.DblQuoted:
			resolved = append(resolved, &syntax.DblQuoted{Parts: s.resolveParts(t, env, p.Parts)})
			continue
		case *syntax.ParamExp:
			result, joined = s.parameter(t, p), subscript(p) == "*"
		case *syntax.CmdSubst:
			s.substitute(t, p.Stmts)
		case *syntax.ArithmExp:
			t.world = s.forgetArithmetic(t.world, p)
		}
		if !s.spend(stepCost + result.size()) {
			return nil
		}
		resolved = append(resolved, env.bind(result, joined))
	}
	return resolved
}

// substitute follows $(...) for what it does to the machine. Its output is never known.
func (s *shell) substitute(t *trial, statements []*syntax.Stmt) {
	after := s.anyStatus(s.subshell(t.world, func(child *shell) outcome {
		child.output = nil
		return child.list(t.world, statements)
	}))
	if after.reached() {
		t.world = after
	}
}

func orUnknown(text string, err error) string {
	if err != nil {
		return unknown
	}
	return text
}

var escapedCharacter = regexp.MustCompile(`(?s)\\(.)`)

// literal expands a word as in an assignment.
func (s *shell) literal(t *trial, word *syntax.Word) string {
	config, resolved := s.resolve(t, word)
	for i, part := range resolved.Parts {
		// expand.Literal leaves in the backslashes of unquoted text.
		if lit, ok := part.(*syntax.Lit); ok && strings.Contains(lit.Value, `\`) {
			resolved.Parts[i] = &syntax.SglQuoted{Value: escapedCharacter.ReplaceAllString(lit.Value, "$1")}
		}
	}
	return orUnknown(expand.Literal(config, resolved))
}

func (s *shell) pattern(t *trial, word *syntax.Word) string {
	return orUnknown(expand.Pattern(s.resolve(t, word)))
}

func (s *shell) fields(t *trial, words ...*syntax.Word) []string {
	var fields []string
	for _, word := range words {
		config, resolved := s.resolve(t, word)
		if !s.affordBraces(resolved) {
			fields = append(fields, unknown)
			continue
		}
		for field, err := range expand.FieldsSeq(config, resolved) {
			if !s.spend(itemCost + len(field)) {
				return nil
			}
			fields = append(fields, orUnknown(field, err))
		}
	}
	return fields
}

// affordBraces refuses a word whose {a,b} and {1..9} could multiply out of hand.
func (s *shell) affordBraces(word *syntax.Word) bool {
	const maxBraces, maxCommas = 3, 32
	braces, commas, ranges := 0, 0, 0
	for _, part := range word.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			braces += strings.Count(lit.Value, "{")
			commas += strings.Count(lit.Value, ",")
			ranges += strings.Count(lit.Value, "..")
		}
	}
	return braces == 0 || braces <= maxBraces && commas <= maxCommas && ranges <= 1 &&
		s.spend(braces*commas*len(word.Parts)*stepCost)
}

// subscript gives the text of an index, and "@" or "*" for those parameters.
func subscript(p *syntax.ParamExp) string {
	if p.Param != nil && (p.Param.Value == "@" || p.Param.Value == "*") {
		return p.Param.Value
	}
	if p.Index == nil {
		return "0"
	}
	if word, ok := p.Index.(*syntax.Word); ok {
		return word.Lit()
	}
	return ""
}

func (s *shell) parameter(t *trial, p *syntax.ParamExp) value {
	if p.Param == nil || p.Excl {
		return scalar(unknown)
	}
	v := selectElements(lookUp(t, p.Param.Value), subscript(p))
	if p.Exp != nil {
		if result, ok := s.conditional(t, p, v); ok {
			return result
		}
	}
	switch {
	case !v.isSet() && startsEmpty(t, p.Param.Value):
		return scalar("")
	case !v.isSet():
		return scalar(unknown)
	case !p.Length && p.Exp == nil && p.Repl == nil && p.Slice == nil:
		return v
	case !s.spend(v.size()) || slices.ContainsFunc(v.words, func(word string) bool { return !known(word) }):
		return scalar(unknown)
	case p.Length && v.array:
		return scalar(strconv.Itoa(len(v.words)))
	case v.array:
		return scalar(unknown)
	}
	return scalar(s.transform(t, p, v.text()))
}

func selectElements(v value, index string) value {
	if !v.isSet() || index == "@" || index == "*" {
		return v
	}
	i, err := strconv.Atoi(index)
	switch {
	case err != nil || i < 0 || i > 0 && !known(v.text()):
		return scalar(unknown)
	case i >= len(v.words):
		return value{}
	}
	return scalar(v.words[i])
}

// conditional handles ${v-x}, ${v=x}, ${v+x} and ${v?x}, with or without the colon.
func (s *shell) conditional(t *trial, p *syntax.ParamExp, v value) (result value, ok bool) {
	operator, orEmpty := strings.CutPrefix(p.Exp.Op.String(), ":")
	if !slices.Contains([]string{"-", "=", "+", "?"}, operator) {
		return value{}, false
	}
	present := truthOf(len(v.words) > 0)
	if orEmpty {
		present = notEmpty(strings.Join(v.words, " "))
	}
	if !v.isSet() && mayBeInherited(t, p.Param.Value) {
		present = maybe
	}
	switch {
	case present == maybe:
		result = scalar(unknown)
	case operator == "+" && present == no:
		result = scalar("")
	case operator != "+" && present == yes:
		return v, true
	case operator == "?":
		result = scalar(unknown)
	default:
		result = scalar(s.literal(t, p.Exp.Word))
	}
	if operator == "=" {
		assign(t, p.Param.Value, result)
	}
	return result, true
}

// transform applies a length, slice, replacement, trim or change of case to known text.
func (s *shell) transform(t *trial, p *syntax.ParamExp, text string) string {
	env := &bindings{}
	plain := env.bind(scalar(text), false)
	operand := func(text string) *syntax.Word {
		return &syntax.Word{Parts: []syntax.WordPart{env.bind(scalar(text), false)}}
	}
	glob, with := "", ""
	switch {
	case p.Length:
		plain.Length = true
	case p.Slice != nil:
		if !isCount(p.Slice.Offset) || !isCount(p.Slice.Length) {
			return unknown
		}
		plain.Slice = p.Slice
	case p.Repl != nil:
		glob, with = s.pattern(t, p.Repl.Orig), s.literal(t, p.Repl.With)
		// expand knows neither the anchors # and %, nor & for the match.
		if strings.HasPrefix(glob, "#") || strings.HasPrefix(glob, "%") || strings.Contains(with, "&") {
			return unknown
		}
		plain.Repl = &syntax.Replace{All: p.Repl.All, Orig: operand(glob), With: operand(with)}
	case p.Exp.Op == syntax.OtherParamOps:
		return unknown
	default:
		glob = s.pattern(t, p.Exp.Word)
		plain.Exp = &syntax.Expansion{Op: p.Exp.Op, Word: operand(glob)}
	}
	expr, err := pattern.Regexp(glob, 0)
	if err != nil || s.compile(expr, len(text)) == nil || !s.spend(len(text)*(len(with)+itemCost)) {
		return unknown
	}
	return orUnknown(expand.Literal(&expand.Config{Env: env}, &syntax.Word{Parts: []syntax.WordPart{plain}}))
}

func isCount(expression syntax.ArithmExpr) bool {
	word, ok := expression.(*syntax.Word)
	if !ok {
		return expression == nil
	}
	_, err := strconv.ParseUint(word.Lit(), 10, 16)
	return err == nil
}
