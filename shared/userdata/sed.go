package userdata

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// sedCommand is one of GNU sed's s, a, i, c and d, with at most one address.
type sedCommand struct {
	address *regexp.Regexp
	line    int // 0 for any, -1 for the last
	verb    byte
	search  *regexp.Regexp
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

func (s *shell) sed(t *trial, args []string) {
	call := parseSedCall(args)
	if !call.inPlace {
		edited, ok := s.runSed(call, s.readAll(t, call.files))
		if !ok {
			edited = unknown
		}
		s.print(t, edited)
		return
	}
	for _, file := range call.files {
		name := t.absolute(file)
		text := s.readFile(t, name)
		edited, ok := s.runSed(call, text)
		switch {
		case ok && edited != text && text != unknown:
			t.set(fileSlot(name), scalar(edited))
		case name == bootstrapPath || isKubeletUnitFile(name):
			// The edit may concern a line of the AMI's that we do not have.
			s.doubts = append(s.doubts, mentionedFlags(call.script))
		case !ok && text != unknown:
			t.world = s.mayChange(t.world, fileSlot(name))
		}
	}
}

func (s *shell) runSed(call sedCall, text string) (edited string, ok bool) {
	if call.rare {
		return "", false
	}
	commands, ok := s.parseSed(call.script, call.extended)
	if !ok {
		return "", false
	}
	// Past its opening lines, the outline's line numbers are not the script's.
	const trueLines = 5
	if strings.Contains(text, startCommand) && slices.ContainsFunc(commands, func(c sedCommand) bool { return c.line > trueLines }) {
		return "", false
	}
	var out strings.Builder
	number, rest := 0, len(text)
	for line := range strings.Lines(text) {
		number++
		rest -= len(line)
		out.WriteString(s.editLine(commands, strings.TrimSuffix(line, "\n"), number, rest == 0))
	}
	return out.String(), s.err == nil
}

func (s *shell) editLine(commands []sedCommand, line string, number int, last bool) string {
	var before, after strings.Builder
	for _, c := range commands {
		if !s.spend(itemCost + len(c.text) + len(line)*(matchCost(c.address)+matchCost(c.search))) {
			return ""
		}
		if c.line > 0 && c.line != number || c.line < 0 && !last || c.address != nil && !c.address.MatchString(line) {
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
			line = s.replace(c, line)
		}
	}
	return before.String() + line + "\n" + after.String()
}

func matchCost(re *regexp.Regexp) int {
	if re == nil {
		return 0
	}
	return 8 * len(re.String())
}

func (s *shell) replace(c sedCommand, line string) string {
	count := 1
	if c.global {
		// Each match may scan the rest of the line.
		if count = -1; !s.spend(len(line) * len(line) / itemCost) {
			return ""
		}
	}
	var out []byte
	end := 0
	for _, match := range c.search.FindAllStringSubmatchIndex(line, count) {
		if !s.spend(itemCost + len(c.text) + strings.Count(c.text, "$")*(match[1]-match[0])) {
			return ""
		}
		out = c.search.ExpandString(append(out, line[end:match[0]]...), c.text, line, match)
		end = match[1]
	}
	return string(out) + line[end:]
}

var (
	sedLineAddress = regexp.MustCompile(`^(\d+|\$)`)
	sedFlags       = regexp.MustCompile(`^(g?)[ \t]*(;|\n|$)`)
)

func (s *shell) parseSed(script string, extended bool) (commands []sedCommand, ok bool) {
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

func unescapeSed(character string) string {
	switch character {
	case "n":
		return "\n"
	case "t":
		return "\t"
	}
	return character
}

func cutSedText(script string) (text, rest string) {
	script = strings.TrimLeft(script, " \t")
	if after, ok := strings.CutPrefix(script, `\`); ok {
		script = strings.TrimPrefix(after, "\n")
	}
	text, rest, _ = cutUnescaped(script, '\n')
	return escapedCharacter.ReplaceAllStringFunc(text, func(escape string) string { return unescapeSed(escape[1:]) }), rest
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
		case strings.ContainsAny(last, "LUluE"):
			ok = false
		}
		return unescapeSed(token[1:])
	})
	return script[len(flags[0]):], ok
}

// cutRegexp gives nil for an expression that Go cannot match as sed would.
func (s *shell) cutRegexp(script string, delimiter byte, extended bool) (*regexp.Regexp, string) {
	expr, rest, closed := cutUnescaped(script, delimiter)
	if !closed || expr == "" || strings.Contains(expr, `\<`) || strings.Contains(expr, `\>`) {
		return nil, ""
	}
	if !extended {
		expr = extendRegexp(expr, delimiter)
	}
	// A counted repeat costs more to match than its length, by which matches are paid for.
	if countedRepeat.MatchString(expr) {
		return nil, ""
	}
	return s.compile(expr, 0), rest
}

var countedRepeat = regexp.MustCompile(`(^|[^\\])\{\d`)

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
