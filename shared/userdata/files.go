package userdata

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// readFile gives a file of the booting machine, which is unknown unless the user data wrote it.
func (s *shell) readFile(t *trial, name string) string {
	file := t.get(fileSlot(name))
	switch {
	case file.isSet() && s.spend(file.size()):
		return file.text()
	case name == bootstrapPath:
		return bootstrapOutline
	case name == "/dev/null":
		return ""
	}
	return unknown
}

// open prepares a file for writing. It gives nil for one that nothing will read back.
func (s *shell) open(t *trial, name string, appending bool) *slot {
	name = t.absolute(name)
	if strings.HasPrefix(name, "/dev/") || strings.HasPrefix(name, "/var/log/") || path.Ext(name) == ".log" {
		return nil
	}
	target := fileSlot(name)
	if !appending {
		t.set(target, scalar(""))
	} else if name == bootstrapPath {
		t.set(target, scalar(s.readFile(t, name)))
	}
	return &target
}

func (s *shell) print(t *trial, text string) {
	if s.output != nil {
		t.world = s.appendText(t.world, *s.output, text)
	}
}

func (s *shell) redirected(t *trial, statement *syntax.Stmt) outcome {
	input, output := s.input, s.output
	defer func() { s.input, s.output = input, output }()
	for _, r := range statement.Redirs {
		if r.N != nil && r.N.Value != "0" && r.N.Value != "1" {
			continue
		}
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			s.input = s.hereDocument(t, r)
		case syntax.WordHdoc:
			s.input = s.literal(t, r.Word) + "\n"
		case syntax.RdrIn:
			s.input = s.readFile(t, t.absolute(s.literal(t, r.Word)))
		case syntax.RdrOut, syntax.RdrClob, syntax.RdrAll:
			s.output = s.open(t, s.literal(t, r.Word), false)
		case syntax.AppOut, syntax.AppAll:
			s.output = s.open(t, s.literal(t, r.Word), true)
		case syntax.DplOut:
			s.output = nil
		}
	}
	return s.command(t.world, statement.Cmd)
}

var leadingTabs = regexp.MustCompile(`(?m)^\t+`)

func (s *shell) hereDocument(t *trial, r *syntax.Redirect) string {
	if r.Hdoc == nil {
		return ""
	}
	text := r.Hdoc.Lit()
	// Any quoting of the delimiter turns expansion off.
	if delimiter := r.Word.Lit(); delimiter != "" && !strings.Contains(delimiter, `\`) {
		text = orUnknown(expand.Document(s.resolve(t, r.Hdoc)))
	}
	if s.spend(len(text)) && r.Op == syntax.DashHdoc {
		return leadingTabs.ReplaceAllString(text, "")
	}
	return text
}

func (s *shell) pipe(w world, left, right *syntax.Stmt) outcome {
	buffer := slot{pipeKind, strconv.Itoa(s.depth)}
	written := s.subshell(w, func(child *shell) outcome {
		child.output = &buffer
		return child.statement(w, left)
	})
	return s.each(s.anyStatus(written), func(t *trial) outcome {
		input := t.get(buffer).text()
		t.set(buffer, value{})
		return s.subshell(t.world, func(child *shell) outcome {
			child.input = input
			return child.statement(t.world, right)
		})
	})
}

// fileTool follows the programs with which scripts write their files, and tells if name is one.
func (s *shell) fileTool(t *trial, name string, args []string) bool {
	switch name {
	case "echo":
		s.print(t, echo(args))
	case "printf":
		s.print(t, s.printf(args))
	case "cat":
		s.print(t, s.readAll(t, operands(args)))
	case "tee":
		for _, file := range operands(args) {
			if target := s.open(t, file, slices.Contains(args, "-a") || slices.Contains(args, "--append")); target != nil {
				t.world = s.appendText(t.world, *target, s.input)
			}
		}
		s.print(t, s.input)
	case "base64":
		data, ok := decodeBase64(s.readAll(t, operands(args)))
		if !ok || !slices.Contains(args, "-d") && !slices.Contains(args, "--decode") {
			return false
		}
		s.print(t, string(data))
	case "gunzip", "zcat", "gzip":
		if len(operands(args)) > 0 || !isGzip([]byte(s.input)) {
			return false
		}
		s.print(t, string(s.gunzip([]byte(s.input))))
	case "cp", "mv", "install":
		s.copyFile(t, operands(args), name == "mv")
	case "rm":
		for _, file := range operands(args) {
			s.remove(t, t.absolute(file))
		}
	case "sed":
		s.sed(t, args)
	case "mkdir", "chmod", "chown", "touch", "sleep":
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
	for _, file := range files {
		if file != "-" && file != "/dev/stdin" {
			text.WriteString(s.readFile(t, t.absolute(file)))
		} else if s.spend(len(s.input)) {
			text.WriteString(s.input)
		}
	}
	return text.String()
}

func (s *shell) copyFile(t *trial, files []string, move bool) {
	if len(files) < 2 {
		return
	}
	source, destination := files[len(files)-2], files[len(files)-1]
	if strings.HasSuffix(destination, "/") || t.absolute(destination) == dropInDirectory {
		destination = path.Join(destination, path.Base(source))
	}
	content := s.readAll(t, []string{source})
	if move {
		t.set(fileSlot(t.absolute(source)), value{})
	}
	t.set(fileSlot(t.absolute(destination)), scalar(content))
}

// remove takes a file, a pattern of files or a directory of them.
func (s *shell) remove(t *trial, glob string) {
	for _, name := range append(t.filesIn(path.Dir(glob)), t.filesIn(glob)...) {
		if !s.spend(len(glob) * len(name)) {
			return
		}
		if matched, _ := path.Match(glob, name); matched || path.Dir(name) == glob {
			t.set(fileSlot(name), value{})
		}
	}
}

var echoOption = regexp.MustCompile(`^-[neE]+$`)

func echo(args []string) string {
	end, escapes := "\n", false
	for ; len(args) > 0 && echoOption.MatchString(args[0]); args = args[1:] {
		if strings.Contains(args[0], "n") {
			end = ""
		}
		escapes = escapes || strings.Contains(args[0], "e")
	}
	text := strings.Join(args, " ")
	if escapes {
		formatted, _, err := expand.Format(&expand.Config{}, text, nil)
		text = orUnknown(formatted, err)
	}
	return text + end
}

// otherVerb could pad without limit, or turn an unknown argument into a number.
var otherVerb = regexp.MustCompile(`%[^s%]`)

func (s *shell) printf(args []string) string {
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	if len(args) == 0 {
		return ""
	}
	format, args := strings.ReplaceAll(args[0], "%d", "%s"), args[1:]
	if otherVerb.MatchString(format) {
		return unknown
	}
	var text strings.Builder
	for s.spend(stepCost + len(format)) {
		formatted, used, err := expand.Format(&expand.Config{}, format, args)
		text.WriteString(orUnknown(formatted, err))
		if args = args[used:]; used == 0 || len(args) == 0 {
			break
		}
	}
	return text.String()
}
