package userdata

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (s *shell) simpleCommand(t *trial, c *syntax.CallExpr) outcome {
	words := s.fields(t, c.Args...)
	before := t.world
	var temporary []slot
	for _, a := range c.Assigns {
		s.assignment(t, a)
		if len(words) > 0 {
			export(t, a.Name.Value, true)
			temporary = append(temporary, variable(a.Name.Value))
		}
	}
	if len(words) == 0 {
		return either(t.world)
	}
	if body := t.get(slot{functionKind, words[0]}).body; body != nil {
		return s.restore(s.callFunction(t.world, body, words[1:]), before, temporary)
	}
	return s.restore(s.builtin(t, words), before, temporary)
}

// builtin runs what changes the shell's own process, and passes on the rest.
func (s *shell) builtin(t *trial, words []string) outcome {
	name, args := words[0], words[1:]
	switch name {
	case "true", ":":
		return outcome{ok: t.world}
	case "false":
		return outcome{failed: t.world}
	case "[":
		return testArguments(t, args[:max(len(args)-1, 0)]).outcome(t)
	case "test":
		return testArguments(t, args).outcome(t)
	case "break", "continue":
		return s.leaveLoop(t.world, name, args)
	case "return":
		s.frame.returned = s.merge(s.frame.returned, status(args).outcome(t))
		return outcome{}
	case "exit":
		if status(args) == no {
			t.world = s.abandon(t.world)
		}
		s.exited = s.merge(s.exited, status(args).outcome(t))
		return outcome{}
	case "exec":
		if len(args) > 0 {
			s.exited = s.merge(s.exited, s.program(t, args))
			return outcome{}
		}
	case "eval":
		return s.source(t.world, strings.Join(args, " "))
	case "source", ".":
		if len(args) > 0 {
			return s.sourceFile(t, t.absolute(args[0]), args[1:])
		}
	case "set":
		setOptions(t, args)
	case "shift":
		shift(t, args)
	case "cd", "pushd", "popd":
		directory := unknown
		if len(args) == 1 && args[0] != "-" {
			directory = t.absolute(args[0])
		}
		t.set(workingDirectory, scalar(directory))
	case "unset":
		kind := variableKind
		if slices.Contains(args, "-f") {
			kind = functionKind
		}
		for _, arg := range operands(args) {
			if array, _, isElement := strings.Cut(arg, "["); isElement {
				assign(t, array, scalar(unknown))
			}
			t.set(slot{kind, arg}, value{})
		}
	case "read", "readarray", "mapfile", "getopts":
		for _, arg := range args {
			assign(t, arg, scalar(unknown))
		}
	case "printf":
		if len(args) > 2 && args[0] == "-v" {
			assign(t, args[1], scalar(s.printf(args[2:])))
			break
		}
		return s.program(t, words)
	default:
		return s.program(t, words)
	}
	return either(t.world)
}

// status tells whether the argument of exit or return means success.
func status(args []string) truth {
	if len(args) == 0 {
		return maybe
	}
	return compare(args[0], "-eq", "0")
}

// operands drops the options.
func operands(args []string) []string {
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return len(arg) > 1 && arg[0] == '-' })
}

// systemProfiles belong to the AMI, and are taken to leave a script's own variables alone.
var systemProfiles = []string{"/etc/profile", "/etc/environment", "/etc/os-release", "/etc/bashrc", "/etc/lsb-release"}

func (s *shell) sourceFile(t *trial, name string, args []string) outcome {
	script := s.readFile(t, name)
	if slices.Contains(systemProfiles, name) {
		t.set(unseenVariables, scalar("true"))
		script = strings.TrimPrefix(script, unknown)
	}
	if name == "/etc/profile" {
		for _, profile := range t.filesIn("/etc/profile.d") {
			script += "\n" + t.get(fileSlot(profile)).text()
		}
	}
	w, f := t.world, &frame{caller: s.frame}
	if len(args) > 0 {
		w, f.locals = s.set(w, arguments, list(args)), []slot{arguments}
	}
	return s.within(t.world, f, func() outcome { return s.source(w, script) })
}

// program follows a command that has a process of its own.
func (s *shell) program(t *trial, words []string) outcome {
	defer s.ascend()
	if len(words) == 0 || !s.descend() {
		return either(t.world)
	}
	name, args := path.Base(words[0]), words[1:]
	location := t.absolute(words[0])
	if location == bootstrapPath {
		return s.bootstrap(t, args)
	}
	if script, ok := ownScript(t, words[0]); ok {
		return s.execute(t.world, script, args)
	}
	switch {
	case name == "bootstrap.sh" && (words[0] == name || slices.Contains(args, extraArgsFlag)):
		return s.bootstrap(t, args)
	case name == startCommand && len(args) == 2:
		t.set(kubeletFlags, scalar(args[0]))
		s.useLocalDisks(strings.Trim(args[1], unknown))
	case name == "nodeadm":
		s.nodeadm(t, args)
	case name == "setup-local-disks":
		s.setupLocalDisks(args)
	case shellName.MatchString(name):
		return s.childShell(t, args)
	case name == "command" && slices.Contains(args, "-v"):
		s.print(t, unknown+"\n")
	case slices.Contains([]string{"sudo", "env", "command", "nohup", "nice", "setsid", "stdbuf", "time", "timeout"}, name):
		return s.wrapped(t, name, args)
	case !s.fileTool(t, name, args):
		s.foreignProgram(t, name, args)
	}
	return either(t.world)
}

// ownScript finds a command among the files that the user data wrote.
func ownScript(t *trial, command string) (script string, ok bool) {
	candidates := []string{t.absolute(command)}
	if !strings.Contains(command, "/") {
		candidates = []string{"/usr/local/sbin/" + command, "/usr/local/bin/" + command, "/usr/sbin/" + command, "/usr/bin/" + command}
	}
	for _, candidate := range candidates {
		if file := t.get(fileSlot(candidate)); file.isSet() && strings.TrimSpace(file.text()) != unknown {
			return file.text(), true
		}
	}
	return "", false
}

// childShell is bash with a command string, a script's path or standard input.
func (s *shell) childShell(t *trial, args []string) outcome {
	options := ""
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		option := args[0]
		args = args[1:]
		if strings.HasPrefix(option, "--") {
			continue
		}
		if options += option; strings.HasSuffix(option, "o") && len(args) > 0 {
			args = args[1:]
		}
	}
	switch {
	case strings.Contains(options, "n"):
		return either(t.world)
	case len(args) == 0 || strings.Contains(options, "s"):
		script := s.input
		s.input = unknown
		defer func() { s.input = script }()
		return s.execute(t.world, script, args)
	case strings.Contains(options, "c"):
		return s.execute(t.world, args[0], args[min(2, len(args)):])
	}
	return s.program(t, append([]string{t.absolute(args[0])}, args[1:]...))
}

// wrapped runs the command behind sudo, env, timeout and the like. sudo empties the environment
// unless it is told not to.
func (s *shell) wrapped(t *trial, wrapper string, args []string) outcome {
	process := t.world.process
	keep := wrapper != "sudo"
	var settings []string
	for ; len(args) > 0; args = args[1:] {
		arg := args[0]
		switch {
		case wrapper == "sudo" && (arg == "-E" || strings.HasPrefix(arg, "--preserve-env")):
			keep = true
		case wrapper == "env" && arg == "-i":
			keep = false
		case len(args) > 1 && (arg == "-u" || wrapper == "timeout" && arg == "-s"):
			if args = args[1:]; wrapper == "env" {
				t.set(variable(args[0]), value{})
			}
		case strings.IndexAny(arg, "-0123456789") == 0:
		case strings.Contains(arg, "="):
			settings = append(settings, arg)
		default:
			if !keep {
				directory := t.get(workingDirectory)
				t.world.process = &table{}
				t.set(workingDirectory, directory)
			}
			for _, setting := range settings {
				name, text, _ := strings.Cut(setting, "=")
				t.set(variable(name), value{words: []string{text}, exported: true})
			}
			return s.program(t, args).then(func(w world) world { return world{process, w.machine} })
		}
	}
	return either(world{process, t.world.machine})
}

// foreignProgram allows for a command that is not followed. It may be a wrapper of bootstrap.sh
// or the kubelet itself, or rewrite a file.
func (s *shell) foreignProgram(t *trial, name string, args []string) {
	s.print(t, unknown+"\n")
	if i := slices.Index(args, extraArgsFlag); i >= 0 && i+1 < len(args) && name != "grep" && name != "logger" {
		s.doubts = append(s.doubts, args[i+1])
	}
	if name == "kubelet" {
		s.doubts = append(s.doubts, mentionedFlags(strings.Join(args, " ")))
	}
	inPlace := slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") && strings.Contains(arg, "i") })
	edits := slices.Contains([]string{"curl", "wget", "aws", "patch", "ed"}, name) ||
		inPlace && slices.Contains([]string{"yq", "perl", "awk", "gawk"}, name)
	if !edits {
		return
	}
	for _, arg := range operands(args) {
		target := t.absolute(arg)
		switch {
		case target == bootstrapPath && s.spend(list(args).size()+len(s.input)):
			s.doubts = append(s.doubts, mentionedFlags(strings.Join(args, " ")+" "+s.input))
		case target == dropInDirectory:
			t.set(fileSlot(path.Join(target, unknown+".yaml")), scalar(unknown))
		case path.Dir(target) == dropInDirectory || t.get(fileSlot(target)).isSet():
			t.world = s.mayChange(t.world, fileSlot(target))
		}
	}
}
