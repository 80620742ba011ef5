package main

import (
	"io"

	"github.com/alecthomas/kong"
	"github.com/posener/complete"
	"github.com/willabides/kongplete"

	"nodemeta/internal/report"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"One of bash, zsh and fish."`
}

func (*completionCommand) Help() string {
	return `Completes commands, flags, their choices and the names of rules. nodemeta must be on your PATH.
Put the line for your shell at the end of ~/.bashrc, ~/.zshrc or ~/.config/fish/config.fish.

Examples:

  eval "$(nodemeta completion bash)"
  eval "$(nodemeta completion zsh)"
  nodemeta completion fish | source`
}

// completionScripts have the shell run nodemeta with the typed line in COMP_LINE. The shell itself completes paths.
var completionScripts = map[string]string{
	"bash": "complete -o default -C nodemeta nodemeta\n",
	"zsh": `(( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
autoload -Uz bashcompinit && bashcompinit
complete -o default -C nodemeta nodemeta
`,
	"fish": `function __nodemeta_complete
    set --local --export COMP_LINE (commandline --current-process --cut-at-cursor | string collect)
    nodemeta
end
complete --command nodemeta --arguments '(__nodemeta_complete)'
`,
}

func (c *completionCommand) Run(t *report.Terminal) error {
	_, err := io.WriteString(t.Out, completionScripts[c.Shell])
	return err
}

// answerShell prints the completions, if a shell asked for them. Then no command may run.
func answerShell(parser *kong.Kong) (asked bool, err error) {
	kongplete.Complete(parser,
		kongplete.WithPredictor("rule", complete.PredictSet(ruleNames()...)),
		kongplete.WithErrorHandler(func(fault error) { err = fault }),
		kongplete.WithExitFunc(func(int) { asked = true }))
	return asked, err
}
