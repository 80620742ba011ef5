package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jedib0t/go-pretty/v6/table"

	"nodemeta/shared/cloud"
	"nodemeta/shared/finding"
	"nodemeta/shared/fleet"
	"nodemeta/shared/imdsguard"
	"nodemeta/shared/settings"
)

type scanCommand struct {
	accountFlags
	AssumeDefault  *fleet.Setting `enum:"enabled,disabled" placeholder:"enabled|disabled" help:"Judge as if the account default for instance metadata tags had this value."`
	CallsPerSecond settings.Rate  `env:"NODEMETA_CALLS_PER_SECOND" default:"10" help:"Limit, and burst, for each AWS service."`
}

func (*scanCommand) Help() string {
	return `Checks every Auto Scaling group and launch template, and writes nothing.

Examples:

  nodemeta scan --sandbox
  nodemeta scan --region eu-west-1,us-east-1 --output json
  nodemeta scan --assume-default enabled`
}

func (c *scanCommand) Run(ctx context.Context, t *terminal) error {
	regions := slices.Compact(slices.Sorted(slices.Values(c.Region)))
	switch {
	case len(regions) == 0:
		regions = []string{""}
	case len(regions) > 1 && (c.Sandbox || c.From != ""):
		return errors.New("--from and --sandbox hold one region")
	}
	var assume fleet.Setting
	if c.AssumeDefault != nil {
		assume = *c.AssumeDefault
	}
	var all finding.Result
	var faults []error
	var scanned, groups, templates int
	for _, region := range regions {
		env, err := c.open(ctx, region)
		if err != nil {
			if !slices.ContainsFunc(faults, func(said error) bool { return said.Error() == err.Error() }) {
				faults = append(faults, err)
			}
			continue
		}
		where := newPlace(env, settings.Settings{CallsPerSecond: c.CallsPerSecond})
		result, checked, err := imdsguard.Scan(ctx, where.Cloud(where.settings), assume, t.bar("Checking "+env.Account.Region))
		if err = errors.Join(err, errors.Join(result.Faults...), where.unsavedGroups()); err != nil {
			faults = append(faults, fmt.Errorf("in %s: %w", env.Account.Region, err))
		}
		result.Identify(env.Account.ID, env.Account.Region)
		all.Add(result)
		scanned, groups, templates = scanned+1, groups+checked.Groups, templates+checked.Templates
	}
	err := errors.Join(faults...)
	if c.Output == "text" && scanned > 0 {
		t.findings(all.Findings)
		t.overview(all.Findings)
		t.printf("Checked %s and %s in %s: %s\n", finding.Count(groups, "group"), finding.Count(templates, "launch template"),
			finding.Count(scanned, "region"), findingTotals(all.Findings, err))
	}
	return c.finish(t, report{Result: all}, err)
}

// unsavedGroups keeps a folder that has node groups, and not their Auto Scaling groups, from passing for clean.
func (p place) unsavedGroups() error {
	var missing []error
	for _, gap := range p.unsaved {
		if p.Sandbox.Groups[gap.Group] == nil {
			missing = append(missing, gap.Err)
		}
	}
	return cloud.Summary(missing)
}

func (t *terminal) overview(findings []finding.Finding) {
	var rows []table.Row
	for _, f := range findings {
		template := f.LaunchTemplate
		if f.Version > 0 {
			template += fmt.Sprint(" v", f.Version)
		}
		rows = append(rows, table.Row{f.Region, t.severity(f), finding.Plain(f.Resource), template, finding.Quote(f.Keys...)})
	}
	if len(rows) > 0 {
		t.table(table.Row{"Region", "Severity", "Resource", "Template", "Keys"}, rows)
		t.printf("\n")
	}
}
