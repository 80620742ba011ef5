package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// terminal is where a command reads and writes.
type terminal struct {
	in       io.Reader
	out, err io.Writer
	color    bool // out shows colours
	progress bool // err shows a progress bar
}

func newTerminal() *terminal {
	return &terminal{
		in: os.Stdin, out: os.Stdout, err: os.Stderr,
		color:    term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("NO_COLOR") == "",
		progress: term.IsTerminal(int(os.Stderr.Fd())),
	}
}

// aside writes to standard error, for a command whose standard output carries JSON or a manifest.
func (t *terminal) aside() *terminal { return &terminal{in: t.in, out: t.err, err: t.err} }

func (t *terminal) printf(format string, args ...any) { fmt.Fprintf(t.out, format, args...) }

func (t *terminal) paint(color text.Color, s string) string {
	if !t.color {
		return s
	}
	return color.Sprint(s)
}

func (t *terminal) json(document any) error {
	encoder := json.NewEncoder(t.out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}

// bar gives a function that shows how far some work has come. The bar clears itself when the work is done.
func (t *terminal) bar(title string) func(done, total int) {
	var bar *progressbar.ProgressBar
	return func(done, total int) {
		if !t.progress {
			return
		}
		if bar == nil {
			bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(t.err), progressbar.OptionSetDescription(title),
				progressbar.OptionShowCount(), progressbar.OptionClearOnFinish())
		}
		_ = bar.Set(done) // a bar that cannot be drawn must not stop the work
	}
}

func (t *terminal) confirm(question string) error {
	fmt.Fprintf(t.err, "%s Type yes to go on: ", question)
	answer, _ := bufio.NewReader(t.in).ReadString('\n')
	if !strings.EqualFold(strings.TrimSpace(answer), "yes") {
		fmt.Fprintln(t.err)
		return errors.New("not confirmed, so nothing was changed; --yes skips the question")
	}
	return nil
}
