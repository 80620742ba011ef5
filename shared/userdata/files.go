package userdata

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// imageText is the content of one of the image's files whose purpose we know.
const imageText = unknown + imageMark + "\n"

// readFile gives a file of the booting machine.
func (s *shell) readFile(t *trial, name string) string {
	if file := t.get(fileSlot(name)); file.isSet() {
		return file.text()
	}
	return imageContent(name)
}

// imageContent gives a file that the user data has not written.
func imageContent(name string) string {
	_, isProfile := imageProfiles[name]
	switch {
	case name == bootstrapPath:
		return bootstrapOutline
	case name == "/dev/null":
		return ""
	case isProfile || name == fstab || roleOf(name) != otherFile:
		return imageText
	}
	return unknown + "\n"
}

// open prepares a file for writing. It gives nil for one whose content is not followed.
func (s *shell) open(t *trial, name string, appending bool) *slot {
	name = t.absolute(name)
	target := fileSlot(name)
	switch {
	case name == "/dev/stdout" || strings.HasSuffix(name, "/fd/1"):
		s.print(t, unknown)
		return nil
	case strings.HasPrefix(name, "/dev/") && !strings.HasPrefix(name, "/dev/shm/"):
		return nil
	case !known(name):
		s.mayWrite(t, name)
		return nil
	case strings.HasPrefix(name, "/var/log/") || path.Ext(name) == ".log" || t.get(target).opaque:
		return nil
	case !appending || path.Dir(name) == dropInDirectory && !t.get(target).isSet():
		t.set(target, scalar(""))
	default:
		t.set(target, scalar(s.readFile(t, name)))
	}
	return &target
}

func (s *shell) writeFile(t *trial, name, text string, appending bool) {
	if target := s.open(t, name, appending); target != nil {
		t.world = s.appendText(t.world, *target, text)
	}
}

func (s *shell) print(t *trial, text string) {
	if s.output != nil {
		t.world = s.appendText(t.world, *s.output, text)
	}
}

// isBootFile is true of the files that configure the node. Only a path that spells out where they
// are is taken to lead to them: one from mktemp, say, is not.
func isBootFile(name string) bool {
	return roleOf(name) != otherFile || strings.HasPrefix(name, "/etc/eks") ||
		strings.HasPrefix(name, "/var/lib/cloud/")
}

// filesMatching gives the sorted paths of the written files that a partly unknown path may name.
func (t *trial) filesMatching(partial string) []string {
	var names []string
	for _, file := range t.budget.slotsOf(t.world, fileKind) {
		matches := t.budget.spend(len(partial)) && mayEqual(partial, file.name)
		if matches && (isBootFile(partial) || !isBootFile(file.name)) {
			names = append(names, file.name)
		}
	}
	return names
}

// mayWrite allows for any change to a file, or to the files in a directory.
func (s *shell) mayWrite(t *trial, name string) {
	files := t.filesMatching(name)
	for _, file := range t.filesMatching(path.Join(name, unknown)) {
		if !isBootFile(file) || path.Dir(file) == name {
			files = append(files, file)
		}
	}
	for _, file := range []string{bootstrapPath, nodeadmEnvironment} {
		if mayEqual(name, file) && (isBootFile(name) || strings.HasSuffix(name, path.Base(file))) {
			files = append(files, file)
		}
	}
	switch {
	case roleOf(name) != otherFile:
		files = append(files, name)
	case name == dropInDirectory || path.Dir(name) == dropInDirectory:
		files = append(files, path.Join(dropInDirectory, unknown+".yaml"))
	}
	for _, file := range files {
		t.world = s.mayChange(t.world, fileSlot(file))
	}
}

// stopFollowing makes a file unknown for good, since it may change at any later time.
func (s *shell) stopFollowing(t *trial, name string) {
	if name = t.absolute(name); strings.HasPrefix(name, "/dev/") {
		return
	}
	s.mayWrite(t, name)
	if known(name) {
		t.set(fileSlot(name), opaqueValue)
	}
}

// fileTool follows the plain uses of the programs with which scripts write their files. It tells
// whether it did.
func (s *shell) fileTool(t *trial, name string, args []string) bool {
	files := operands(args)
	switch {
	case name == "echo":
		s.print(t, echo(args))
	case name == "printf":
		s.print(t, s.printf(args))
	case name == "mktemp" && len(files) == 0 && hasOnlyOptions(args, "d"):
		s.print(t, "/tmp/tmp."+unknown)
	case name == "sed":
		return s.sed(t, args)
	case name == "jq":
		return s.jq(t, args)
	case name == "cat" && hasOnlyOptions(args, ""):
		s.print(t, s.readAll(t, files))
	case name == "tee" && slices.Contains([]string{"", "a", "-append"}, optionLetters(args)):
		for _, file := range files {
			s.writeFile(t, file, s.input, len(files) < len(args))
		}
		s.print(t, s.input)
	case name == "base64" && slices.Contains([]string{"d", "-decode"}, optionLetters(args)):
		data, ok := decodeBase64(s.readAll(t, files))
		if ok {
			s.print(t, string(data))
		}
		return ok
	case (name == "gunzip" || name == "zcat") && len(args) == 0 && isGzip([]byte(s.input)):
		s.print(t, string(s.gunzip([]byte(s.input))))
	case (name == "cp" || name == "mv") && len(files) == 2 && hasOnlyOptions(args, "afp") && knownCount(files):
		s.copyFile(t, files[0], files[1])
		if name == "mv" {
			s.remove(t, t.absolute(files[0]))
		}
	case name == "install" && len(args) == 4 && args[0] == "-m" && len(files) == 3 && knownCount(files):
		s.copyFile(t, files[1], files[2])
	case name == "rm" && hasOnlyOptions(args, "frR"):
		for _, file := range files {
			s.remove(t, t.absolute(file))
		}
	case name == "ln":
		for _, file := range files {
			s.stopFollowing(t, file)
		}
		return false
	default:
		return false
	}
	return true
}

func (s *shell) readAll(t *trial, files []string) string {
	if len(files) == 0 {
		files = []string{"-"}
	}
	var text strings.Builder
	input := s.input
	for _, file := range files {
		if file != "-" && file != "/dev/stdin" {
			text.WriteString(s.readFile(t, t.absolute(file)))
		} else if s.spend(len(input)) {
			text.WriteString(input)
			input = ""
		}
	}
	return text.String()
}

func (s *shell) copyFile(t *trial, source, destination string) {
	content := s.readFile(t, t.absolute(source))
	inside := path.Join(t.absolute(destination), path.Base(source))
	isDirectory := strings.HasSuffix(destination, "/") || path.Ext(destination) == ".d"
	if isDirectory {
		destination = inside
	} else if !isBootFile(inside) || inside == bootstrapPath {
		s.mayWrite(t, inside)
	}
	s.writeFile(t, destination, content, false)
}

func (s *shell) remove(t *trial, name string) {
	if file := t.get(fileSlot(name)); file.isSet() && !file.opaque && roleOf(name) == otherFile {
		t.set(fileSlot(name), value{})
		return
	}
	s.mayWrite(t, name)
}

var echoOption = regexp.MustCompile(`^-[neE]+$`)

func echo(args []string) string {
	options := ""
	for ; len(args) > 0 && echoOption.MatchString(args[0]); args = args[1:] {
		options += args[0]
	}
	text := oneWord(strings.Join(args, " "))
	if strings.LastIndex(options, "e") > strings.LastIndex(options, "E") {
		text = unescape(text)
	}
	if strings.Contains(options, "n") {
		return text
	}
	return text + "\n"
}

var printfVerb = regexp.MustCompile(`%[sd]`)

// printf knows %s, and %d of a plain number.
func (s *shell) printf(args []string) string {
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	} else if len(args) > 0 && strings.HasPrefix(args[0], "-") {
		return unknown
	}
	if len(args) == 0 || !knownCount(args) {
		return unknown
	}
	format, args := unescape(args[0]), args[1:]
	verbs, stretches := printfVerb.FindAllString(format, -1), printfVerb.Split(format, -1)
	if len(verbs) != strings.Count(format, "%") {
		return unknown
	}
	var text strings.Builder
	for s.spend(stepCost + len(format)*regexpCost) {
		for i, verb := range verbs {
			arg := ""
			if len(args) > 0 {
				arg, args = args[0], args[1:]
			}
			if _, isNumber := naturalNumber(arg); verb == "%d" && !isNumber {
				arg = unknown
			}
			text.WriteString(stretches[i] + arg)
		}
		if text.WriteString(stretches[len(verbs)]); len(args) == 0 || len(verbs) == 0 {
			break
		}
	}
	return text.String()
}
