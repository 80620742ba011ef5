package main

import (
	"context"
	"errors"

	"github.com/jedib0t/go-pretty/v6/text"

	"nodemeta/shared/finding"
	"nodemeta/shared/stack"
)

type doctorCommand struct {
	awsFlags
	Stack string `default:"nodemeta" help:"The stack's name."`
}

func (*doctorCommand) Help() string {
	return `Looks for what makes a stack silently useless: no logging trail, a disabled rule, messages in a dead-letter queue,
and no recent sweep. It writes nothing.

Examples:

  nodemeta doctor --region eu-west-1
  nodemeta doctor --stack platform-nodemeta --output json`
}

func (c *doctorCommand) Run(ctx context.Context, t *terminal) error {
	region, err := c.region()
	if err != nil {
		return err
	}
	env, err := c.signIn(ctx, region)
	if err != nil {
		return err
	}
	var result finding.Result
	for _, check := range stack.Examine(ctx, env.Config, c.Stack) {
		result.Findings, err = append(result.Findings, check.Findings...), errors.Join(err, check.Err)
		answer := t.paint(text.FgGreen, "yes    ")
		if len(check.Findings) > 0 {
			answer = t.paint(text.FgRed, "no     ")
		} else if check.Err != nil {
			answer = t.paint(text.FgYellow, "unknown")
		}
		if c.Output == "text" {
			t.printf("%s  %s\n", answer, check.Title)
		}
	}
	result.Identify(env.Account.ID, env.Account.Region)
	if c.Output == "text" {
		t.printf("\n")
		t.findings(result.Findings)
		t.printf("%s\n", findingTotals(result.Findings, err))
	}
	return c.finish(t, report{Result: result}, err)
}
