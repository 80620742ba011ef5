// Command nodemeta runs the functions' code from a terminal or CI.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"nodemeta/internal/report"
)

// errFindings ends a command that did its whole job and found an error. It is exit code 1; any other error is 2.
var errFindings = errors.New("error findings")

type commands struct {
	Why     whyCommand     `cmd:"" help:"Explain why a pod is still pending."`
	Plan    planCommand    `cmd:"" help:"Show which Cluster Autoscaler hints would change."`
	Apply   applyCommand   `cmd:"" help:"Write the hints now."`
	Scan    scanCommand    `cmd:"" help:"Find launches that fail over instance metadata tags."`
	Audit   auditCommand   `cmd:"" help:"Judge every node group in many accounts and regions."`
	Lint    lintCommand    `cmd:"" help:"Find refused labels, taints and tags in files before they are deployed."`
	Key     keyCommand     `cmd:"" help:"Show which layers refuse one label, taint or tag key."`
	Replay  replayCommand  `cmd:"" help:"Show what the functions do with events."`
	Doctor  doctorCommand  `cmd:"" help:"Check that a deployed stack can do its job."`
	Remove  removeCommand  `cmd:"" help:"Take nodemeta's tags off groups."`
	Demo    demoCommand    `cmd:"" help:"Replay a few events on the sample account."`
	Version versionCommand `cmd:"" help:"Name this build."`
}

func main() { os.Exit(execute(os.Args[1:], report.NewTerminal())) }

// execute runs one command, and gives its exit code.
func execute(args []string, t *report.Terminal) int {
	out := &checkedWriter{Writer: t.Out}
	t.Out = out
	err := parseAndRun(args, t)
	if out.err != nil && !errors.Is(err, out.err) { // a report that was lost must not pass for a clean one
		err = fmt.Errorf("write to standard output: %w", out.err)
	}
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errFindings):
		return 1
	}
	t.Note("nodemeta: %s", report.Indent(err.Error(), "  "))
	return 2
}

const description = "Keeps the labels, taints and tags of EKS nodes right. " +
	"Exits with 1 for an error finding, and with 2 if it could not do the whole job."

func parseAndRun(args []string, t *report.Terminal) error {
	unsetEmptyVariables()
	switch {
	case len(args) == 0:
		args = []string{"--help"}
	case args[0] == "help":
		args = append(args[1:], "--help")
	case args[0] == "--version":
		args[0] = "version"
	}
	parser := kong.Must(&commands{},
		kong.Name("nodemeta"), kong.Description(description), kong.Writers(t.Out, t.Err),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 120}),
		kong.BindTo(context.Background(), (*context.Context)(nil)))
	command, err := parser.Parse(args)
	if err != nil {
		return err
	}
	if sampledByVariable(command) {
		t.Note("Note: NODEMETA_SANDBOX is set, so this is the sample account, and not yours.")
	}
	return command.Run(t)
}

// unsetEmptyVariables makes an empty variable mean the default, as it does in the functions.
func unsetEmptyVariables() {
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "NODEMETA_") && strings.TrimSpace(value) == "" {
			os.Unsetenv(name)
		}
	}
}

// sampledByVariable reports whether the environment chose the sample account, which is easy to forget.
func sampledByVariable(command *kong.Context) bool {
	return os.Getenv("NODEMETA_SANDBOX") != "" && slices.ContainsFunc(command.Flags(), func(flag *kong.Flag) bool {
		return flag.Name == "sandbox" && flag.Target.Bool()
	})
}

// checkedWriter remembers the first write that failed.
type checkedWriter struct {
	io.Writer
	err error
}

func (w *checkedWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	w.err = cmp.Or(w.err, err)
	return n, err
}
