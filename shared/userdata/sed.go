package userdata

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// sedCommand is one of GNU sed's s, a, i, c and d, with at most one address.
type sedCommand struct {
	address *matcher
	line    int // 0 for any, -1 for the last
	verb    byte
	search  *matcher
	text    string // to add, or the template of a replacement
	global  bool
}

type sedCall struct {
	script                  string
	files                   []string
	inPlace, extended, rare bool // rare: an option that is not followed
}

func parseSedCall(args []string) sedCall {
	var call sedCall
	var scripts []string
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case !strings.HasPrefix(arg, "-"):
			call.files = append(call.files, arg)
		case strings.HasPrefix(arg, "--in-place"):
			call.inPlace = true
		case arg == "--regexp-extended":
			call.extended = true
		case strings.HasPrefix(arg, "--expression="):
			scripts = append(scripts, strings.TrimPrefix(arg, "--expression="))
		default:
			// What follows i is the suffix of a backup.
			letters, _, inPlace := strings.Cut(arg[1:], "i")
			call.inPlace = call.inPlace || inPlace
			call.extended = call.extended || strings.ContainsAny(letters, "Er")
			call.rare = call.rare || strings.Trim(letters, "Ere") != ""
			if strings.HasSuffix(letters, "e") && i+1 < len(args) {
				i++
				scripts = append(scripts, args[i])
			}
		}
	}
	if scripts == nil && len(call.files) > 0 {
		scripts, call.files = call.files[:1], call.files[1:]
	}
	call.script = strings.Join(scripts, "\n")
	return call
}

// sed tells whether it followed the call.
func (s *shell) sed(t *trial, args []string) bool {
	call := parseSedCall(args)
	commands, followed := s.parseSed(call.script, call.extended)
	followed = followed && !call.rare
	if !call.inPlace {
		edited, ok := s.runSed(commands, s.readAll(t, call.files))
		if followed && ok {
			s.print(t, edited)
		}
		return followed && ok
	}
	for _, file := range call.files {
		s.editInPlace(t, t.absolute(file), call.script, commands, followed)
	}
	// What is not followed may be w or e, which write other files and run commands.
	if !followed && mentions(call.script, "w ", "e ", "/e") {
		s.foreignProgram(t, []string{"sed", call.script})
	}
	return true
}

func (s *shell) editInPlace(t *trial, name, script string, commands []sedCommand, followed bool) {
	text := s.readFile(t, name)
	edited, ok := s.runSed(commands, text)
	switch role := roleOf(name); {
	case role != otherFile && followed && known(name):
		s.edits = append(s.edits, sedEdit(role, script, commands))
	case name == bootstrapPath && (!followed || !ok || edited == text):
		s.patchedElsewhere(script, followed)
	case followed && ok && known(name):
		s.writeFile(t, name, edited, false)
	default:
		s.mayWrite(t, name)
		if !known(name) {
			s.possibleFlags = append(s.possibleFlags, s.mentionedFlags(script))
		}
	}
}

// runSed fails where the result depends on text that is not known.
func (s *shell) runSed(commands []sedCommand, text string) (edited string, ok bool) {
	// Past its opening lines, the outline's line numbers are not the script's.
	const trueLines = 5
	isOutline := strings.Contains(text, startCommand)
	for _, c := range commands {
		hasAddress := c.address != nil || c.line != 0
		needsTrueLine := c.line > trueLines || c.line < 0 && c.verb != 'a'
		if isOutline && needsTrueLine || !isOutline && hasAddress && !known(text) {
			return "", false
		}
	}
	if !s.spend(len(text)*regexpCost) || unknownLine.MatchString(text) || strings.Contains(text, imageMark) {
		return "", false
	}
	var out strings.Builder
	number, rest := 0, len(text)
	for line := range strings.Lines(text) {
		number++
		rest -= len(line)
		out.WriteString(s.editLine(commands, strings.TrimSuffix(line, "\n"), number, rest == 0))
	}
	if !strings.HasSuffix(text, "\n") {
		// sed adds no line end that its input lacked, except before text that it appends.
		isPlain := !slices.ContainsFunc(commands, func(c sedCommand) bool { return c.verb != 's' })
		return strings.TrimSuffix(out.String(), "\n"), isPlain
	}
	return out.String(), s.err == nil
}

func (s *shell) editLine(commands []sedCommand, line string, number int, last bool) string {
	var before, after strings.Builder
	for _, c := range commands {
		if !s.spend(itemCost + len(c.text) + len(line)) {
			return ""
		}
		isOtherLine := c.line > 0 && c.line != number || c.line < 0 && !last
		if isOtherLine || c.address != nil && !s.matchString(c.address, line) {
			continue
		}
		switch c.verb {
		case 'i':
			before.WriteString(c.text + "\n")
		case 'a':
			after.WriteString(c.text + "\n")
		case 'c':
			return before.String() + c.text + "\n" + after.String()
		case 'd':
			return before.String() + after.String()
		case 's':
			line = s.replaceMatches(c.search, line, c.text, c.global)
		}
	}
	return before.String() + line + "\n" + after.String()
}

var (
	escapedCharacter = regexp.MustCompile(`(?s)\\(.)`)
	sedLineAddress   = regexp.MustCompile(`^([1-9]\d{0,8}|\$)`)
	sedFlags         = regexp.MustCompile(`^(g?)[ \t]*(;|\n|$)`)
)

func (s *shell) parseSed(script string, extended bool) (commands []sedCommand, ok bool) {
	s.spend(len(script) * regexpCost)
	for s.spend(stepCost) {
		if script = strings.TrimLeft(script, " \t\n;"); script == "" {
			return commands, true
		}
		var c sedCommand
		if line := sedLineAddress.FindString(script); line != "" {
			script, c.line = script[len(line):], -1
			if number, err := strconv.Atoi(line); err == nil {
				c.line = number
			}
		} else if script[0] == '/' {
			if c.address, script = s.cutRegexp(script[1:], '/', extended); c.address == nil {
				break
			}
		}
		if script = strings.TrimLeft(script, " \t"); script == "" {
			break
		}
		c.verb, script = script[0], script[1:]
		switch {
		case c.verb == 'd':
		case c.verb == 'a' || c.verb == 'i' || c.verb == 'c':
			c.text, script = cutSedText(script)
		case c.verb == 's' && script != "":
			if script, ok = s.cutSubstitution(&c, script, extended); !ok {
				return nil, false
			}
		default:
			return nil, false
		}
		commands = append(commands, c)
	}
	return nil, false
}

// cutUnescaped cuts at the first delimiter that no backslash protects.
func cutUnescaped(text string, delimiter byte) (before, after string, found bool) {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case delimiter:
			return text[:i], text[i+1:], true
		case '\\':
			i++
		}
	}
	return text, "", false
}

// unescapeSed takes a backslash and the character after it.
func unescapeSed(escape string) string {
	if strings.ContainsAny(escape, "acdforvxLUluE") {
		return unknown // a character by its code, or a change of case
	}
	if escape == `\n` || escape == `\t` {
		return unescape(escape)
	}
	return escape[1:]
}

func cutSedText(script string) (text, rest string) {
	script = strings.TrimLeft(script, " \t")
	if after, ok := strings.CutPrefix(script, `\`); ok {
		script = strings.TrimPrefix(after, "\n")
	}
	text, rest, _ = cutUnescaped(script, '\n')
	return escapedCharacter.ReplaceAllStringFunc(text, unescapeSed), rest
}

var sedReplacementToken = regexp.MustCompile(`(?s)\\.|[&$]`)

func (s *shell) cutSubstitution(c *sedCommand, script string, extended bool) (rest string, ok bool) {
	delimiter := script[0]
	c.search, script = s.cutRegexp(script[1:], delimiter, extended)
	replacement, script, closed := cutUnescaped(script, delimiter)
	flags := sedFlags.FindStringSubmatch(script)
	if c.search == nil || !closed || flags == nil {
		return "", false
	}
	ok, c.global = true, flags[1] != ""
	c.text = sedReplacementToken.ReplaceAllStringFunc(replacement, func(token string) string {
		switch last := token[len(token)-1:]; {
		case token == "&":
			return "${0}"
		case last == "$":
			return "$$"
		case strings.ContainsAny(last, "0123456789"):
			return "${" + last + "}"
		case !known(unescapeSed(token)):
			ok = false
		}
		return unescapeSed(token)
	})
	return script[len(flags[0]):], ok
}

// cutRegexp gives nil for an expression that Go may not match as sed would.
func (s *shell) cutRegexp(script string, delimiter byte, extended bool) (*matcher, string) {
	expr, rest, closed := cutUnescaped(script, delimiter)
	if !closed || expr == "" || delimiter != '/' && strings.Contains(expr, `\`+string(delimiter)) {
		return nil, ""
	}
	if !extended {
		expr = extendRegexp(expr, delimiter)
	}
	if differsFromSed.MatchString(expr) {
		return nil, ""
	}
	return s.compile(expr), rest
}

// differsFromSed finds escapes that mean something else to Go, a backslash in brackets, a lazy
// repeat, a flag and a counted repeat.
var differsFromSed = regexp.MustCompile(
	`\\[^bnstwSW[:punct:] ]|\\[<>'` + "`" + `]|(^|[^\\])\[[^\]]*\\|[*+?(]\?|(^|[^\\])\{[\d,]`)

// extendRegexp rewrites a basic regular expression, in which a backslash turns most operators on
// and ^ and $ are anchors only at the ends.
func extendRegexp(basic string, delimiter byte) string {
	const operators = "(){}+?|"
	var expr strings.Builder
	for i := 0; i < len(basic); i++ {
		c := basic[i]
		switch {
		case c == '\\' && i+1 < len(basic):
			i++
			if c = basic[i]; c == delimiter || strings.IndexByte(operators, c) < 0 {
				expr.WriteByte('\\')
			}
		case strings.IndexByte(operators, c) >= 0,
			c == '$' && i+1 < len(basic) && !strings.HasPrefix(basic[i+1:], `\)`),
			c == '^' && i > 0 && basic[i-1] != '[' && !strings.HasSuffix(basic[:i], `\(`):
			expr.WriteByte('\\')
		}
		expr.WriteByte(c)
	}
	return expr.String()
}
