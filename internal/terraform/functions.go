package terraform

import (
	"encoding/base64"
	"path"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// builtin is a function that is written here, because it must keep lines or work on values that are known in part.
type builtin struct {
	arguments int // the least that it takes
	call      func(s *scope, line int, arguments []*Value) *Value
}

var builtins map[string]builtin

// The table is filled here because its functions evaluate expressions, and so refer back to it.
func init() {
	builtins = map[string]builtin{
		"merge":    {0, mergeFunction},
		"concat":   {1, concatFunction},
		"flatten":  {1, flatten},
		"lookup":   {2, lookup},
		"element":  {2, elementFunction},
		"one":      {1, one},
		"length":   {1, length},
		"keys":     {1, keys},
		"values":   {1, values},
		"zipmap":   {2, zipmap},
		"compact":  {1, compact},
		"distinct": {1, distinct},
		"contains": {2, contains},
		"coalesce": {1, coalesce},
		"join":     {2, join},
		"alltrue":  {1, searchFor(false)},
		"anytrue":  {1, searchFor(true)},
		"sum":      {1, sum},
		"index":    {2, indexFunction},

		"coalescelist": {1, coalesceList},
		"setproduct":   {2, setProduct},

		"toset":        {1, unary(toSet)},
		"tolist":       {1, unary(toList)},
		"tomap":        {1, unary(same)},
		"sensitive":    {1, unary(same)},
		"nonsensitive": {1, unary(same)},
		"tostring":     {1, unary(func(v *Value) *Value { return toPrimitive(v, "string") })},
		"tonumber":     {1, convertTo("number", Number)},
		"tobool":       {1, convertTo("bool", Bool)},

		"startswith":  {2, textTest(strings.HasPrefix)},
		"endswith":    {2, textTest(strings.HasSuffix)},
		"strcontains": {2, textTest(strings.Contains)},
		"basename":    {1, textChange(path.Base)},
		"dirname":     {1, textChange(path.Dir)},
		"replace":     {3, replace},

		"base64encode": {1, base64Encode},
		"base64gzip":   {1, base64Gzip},
		"base64decode": {1, base64Decode},
		"yamldecode":   {1, decode},
		"jsondecode":   {1, decode},

		"abspath":        {1, absolutePath},
		"file":           {1, fileFunction},
		"filebase64":     {1, fileBase64},
		"fileexists":     {1, fileExists},
		"fileset":        {2, fileSet},
		"templatefile":   {2, templateFile},
		"templatestring": {2, func(s *scope, line int, a []*Value) *Value { return s.renderText(a[0], a[1], line) }},

		"provider::kubernetes::manifest_decode":       {1, decode},
		"provider::kubernetes::manifest_decode_multi": {1, decodeAll},
	}
}

// callFunction gives an unknown for a function that is impure or not modelled, such as timestamp or cidrsubnet.
func (s *scope) callFunction(e *hclsyntax.FunctionCallExpr, line int) *Value {
	name := strings.TrimPrefix(e.Name, "core::")
	if name == "try" || name == "can" {
		return s.tryOrCan(name, e.Args, line)
	}
	own, isBuiltin := builtins[name]
	fromLibrary, isInLibrary := library[name]
	if !isBuiltin && !isInLibrary {
		return NewUnknown(strings.ReplaceAll(name, "::", "."), line)
	}

	arguments := make([]*Value, len(e.Args))
	for i, argument := range e.Args {
		arguments[i] = s.evaluate(argument)
	}
	if last := len(arguments) - 1; e.ExpandFinal {
		list := arguments[last]
		if list.Kind() != List || list.uncertain && name != "merge" && name != "concat" {
			return unknownFrom(line, list)
		}
		arguments = arguments[:last]
		for _, element := range list.elements {
			arguments = append(arguments, element.read())
		}
		if list.hiddenBy != "" {
			arguments = append(arguments, NewUnknown(list.hiddenBy, line))
		}
	}
	switch {
	case isInLibrary:
		return s.callByName(name, fromLibrary, line, arguments)
	case len(arguments) < own.arguments:
		return s.fail(line)
	}
	return own.call(s, line, arguments)
}

func (s *scope) tryOrCan(name string, arguments []hclsyntax.Expression, line int) *Value {
	for _, argument := range arguments {
		value, succeeded := s.attempt(func() *Value { return s.evaluate(argument) })
		switch {
		case name == "try" && succeeded:
			return value
		case name == "can" && succeeded && value.Kind() == Unknown:
			return value.forget()
		case name == "can":
			return NewBool(succeeded, line)
		}
	}
	return s.fail(line)
}

// forget makes an unknown value that stood for something in particular into any unknown value.
func (v *Value) forget() *Value { return NewUnknown(v.HiddenBy(), v.line) }

func same(v *Value) *Value { return v }

func unary(f func(*Value) *Value) func(*scope, int, []*Value) *Value {
	return func(s *scope, line int, arguments []*Value) *Value {
		s.spend(len(arguments[0].Elements()), line)
		return f(arguments[0])
	}
}

func convertTo(typeName string, kind Kind) func(*scope, int, []*Value) *Value {
	return func(s *scope, line int, arguments []*Value) *Value {
		switch converted := toPrimitive(arguments[0], typeName); {
		case converted == nil || converted.kind == kind:
			return converted
		case converted.HasGaps():
			return converted.forget()
		}
		return s.fail(line)
	}
}

func textTest(test func(text, part string) bool) func(*scope, int, []*Value) *Value {
	return func(s *scope, line int, arguments []*Value) *Value {
		text, part := arguments[0], arguments[1]
		switch {
		case text == nil || part == nil:
			return s.fail(line)
		case text.HasGaps() || part.HasGaps():
			return unknownFrom(line, text, part)
		}
		s.spend(text.size, line)
		return NewBool(test(text.text, part.text), line)
	}
}

func textChange(change func(string) string) func(*scope, int, []*Value) *Value {
	return func(_ *scope, line int, arguments []*Value) *Value {
		text := arguments[0]
		if text.Kind() != String || text.HasGaps() || text.fromFile {
			return unknownFrom(line, text)
		}
		return NewString(change(text.text), line)
	}
}

// replace takes a pattern between slashes as a regular expression.
func replace(s *scope, line int, arguments []*Value) *Value {
	text, pattern, replacement := arguments[0], arguments[1], arguments[2]
	mostMatches := len(text.Text()) + 1
	if mostMatches*len(replacement.Text()) > maxValueSize*bytesPerStep || pattern.HasGaps() {
		return unknownFrom(line, pattern)
	}
	if p := pattern.Text(); len(p) > 1 && strings.HasPrefix(p, "/") && strings.HasSuffix(p, "/") {
		return s.callLibrary(stdlib.RegexReplaceFunc, line, text, NewString(p[1:len(p)-1], line), replacement)
	}
	// A gap's name must not be taken for text.
	touchesGap := false
	FillGaps(text.Text(), func(name string) string {
		touchesGap = touchesGap || strings.Contains(name, pattern.Text())
		return ""
	})
	if touchesGap {
		return unknownFrom(line, text)
	}
	return s.callWithGaps(stdlib.ReplaceFunc, line, text, pattern, replacement)
}

func base64Encode(s *scope, line int, arguments []*Value) *Value {
	text := arguments[0]
	if text == nil {
		return s.fail(line)
	}
	result := unknownFrom(line, text)
	if !text.HasGaps() && s.spend(text.size, line) {
		result = NewString(base64.StdEncoding.EncodeToString([]byte(text.text)), line)
	}
	result.decoded = text
	result.fromFile = text.fromFile
	return result
}

func base64Gzip(_ *scope, line int, arguments []*Value) *Value {
	result := NewUnknown("base64gzip", line)
	result.decoded = arguments[0]
	return result
}

func base64Decode(s *scope, line int, arguments []*Value) *Value {
	encoded := arguments[0]
	if encoded.Decoded() != encoded {
		return encoded.Decoded()
	}
	if encoded.Kind() != String || encoded.HasGaps() || !s.spend(encoded.size, line) {
		return unknownFrom(line, encoded)
	}
	text, err := base64.StdEncoding.DecodeString(encoded.text)
	if err != nil {
		return s.fail(line)
	}
	result := NewString(string(text), encoded.line)
	result.fromFile = encoded.fromFile
	return result
}
