// Command nodemeta runs the functions' code from a terminal or CI.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"

	"github.com/alecthomas/kong"
	"golang.org/x/term"
)

// errFindings ends a command that did its whole job and found an error. It is exit code 1; any other error is 2.
var errFindings = errors.New("error findings")

type commands struct {
}

// terminal is where a command reads and writes.
type terminal struct {
	in       io.Reader
	out, err io.Writer
	color    bool // out shows colours
	progress bool // err shows a progress bar
}

func main() { os.Exit(run()) }

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	t := &terminal{
		in: os.Stdin, out: os.Stdout, err: os.Stderr,
		color:    term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("NO_COLOR") == "",
		progress: term.IsTerminal(int(os.Stderr.Fd())),
	}
	command, err := kong.Must(&commands{}, kong.Name("nodemeta"), kong.BindTo(ctx, (*context.Context)(nil))).Parse(os.Args[1:])
	if err == nil {
		err = command.Run(t)
	}
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errFindings):
		return 1
	}
	fmt.Fprintln(t.err, "nodemeta:", err)
	return 2
}
