// Command nodemeta runs the functions' code from a terminal or CI.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"nodemeta/internal/report"

	"github.com/alecthomas/kong"
)

// errFindings ends a command that did its whole job and found an error. It is exit code 1; any other error is 2.
var errFindings = errors.New("error findings")

type commands struct {
	Plan    planCommand    `cmd:"" help:"Show which Cluster Autoscaler hints would change."`
	Apply   applyCommand   `cmd:"" help:"Write the hints now."`
	Scan    scanCommand    `cmd:"" help:"Find launches that fail over instance metadata tags."`
	Lint    lintCommand    `cmd:"" help:"Find refused labels, taints and tags in files before they are deployed."`
	Key     keyCommand     `cmd:"" help:"Show which layers refuse one label, taint or tag key."`
	Replay  replayCommand  `cmd:"" help:"Show what the functions do with events."`
	Doctor  doctorCommand  `cmd:"" help:"Check that a deployed stack can do its job."`
	Remove  removeCommand  `cmd:"" help:"Take nodemeta's tags off groups."`
	Demo    demoCommand    `cmd:"" help:"Replay a few events on the sample account."`
	Version versionCommand `cmd:"" help:"Name this build."`
}

func main() { os.Exit(execute(os.Args[1:], report.NewTerminal())) }

func execute(args []string, t *report.Terminal) int {
	for _, variable := range os.Environ() { // an empty one means the default, as it does in the functions
		if name, value, _ := strings.Cut(
			variable,
			"=",
		); strings.HasPrefix(name, "NODEMETA_") &&
			strings.TrimSpace(value) == "" {
			os.Unsetenv(name)
		}
	}
	switch {
	case len(args) == 0:
		args = []string{"--help"}
	case args[0] == "help":
		args = append(args[1:], "--help")
	case args[0] == "--version":
		args[0] = "version"
	}
	command, err := kong.Must(
		&commands{},
		kong.Name("nodemeta"),
		kong.Writers(t.Out, t.Err),
		kong.Description(
			"Keeps the labels, taints and tags of EKS nodes right. Exits with 1 for an error finding, and with 2 if it could not do the whole job.",
		),
		kong.ConfigureHelp(
			kong.HelpOptions{Compact: true, WrapUpperBound: 120},
		),
		kong.BindTo(context.Background(), (*context.Context)(nil)),
	).Parse(args)
	if err == nil {
		err = command.Run(t)
	}
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errFindings):
		return 1
	}
	fmt.Fprintln(t.Err, "nodemeta:", report.Indent(err.Error(), "  "))
	return 2
}
