package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"reflect"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"nodemeta/shared/cloud"
	"nodemeta/shared/finding"
	"nodemeta/shared/function"
	"nodemeta/shared/propagate"
	"nodemeta/shared/sandbox"
	"nodemeta/shared/settings"
	"nodemeta/shared/stack"
)

// awsFlags choose a real account.
type awsFlags struct {
	Profile string   `placeholder:"NAME" help:"The AWS profile."`
	Region  []string `placeholder:"NAME" help:"The AWS region. Only scan takes several."`
	Output  string   `short:"o" enum:"text,json" default:"text" help:"One of text and json."`
}

func (f *awsFlags) region() (string, error) {
	if len(f.Region) > 1 {
		return "", errors.New("only scan takes several regions")
	}
	return append(f.Region, "")[0], nil
}

// signIn makes one call, to learn the account's id, and so that missing credentials get one message rather than one for each read.
func (f *awsFlags) signIn(ctx context.Context, region string) (function.Environment, error) {
	cfg, err := cloud.Config(ctx, f.Profile, region)
	if err != nil {
		return function.Environment{}, fmt.Errorf("load the AWS configuration: %w", err)
	}
	if _, err := cfg.Credentials.Retrieve(ctx); err != nil {
		return function.Environment{}, fmt.Errorf("no usable AWS credentials: sign in, or choose a profile with --profile. --sandbox and --from need none.\n%w", rootCause(err))
	}
	if cfg.Region == "" {
		return function.Environment{}, errors.New("no AWS region: give --region, or set AWS_REGION")
	}
	caller, err := sts.NewFromConfig(cfg).GetCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	if err != nil {
		return function.Environment{}, fmt.Errorf("check the AWS credentials in %q: %w", cfg.Region, cloud.Explain("sts:GetCallerIdentity", err))
	}
	env := function.Live(cfg)
	env.Account.ID = aws.ToString(caller.Account)
	return env, nil
}

// rootCause drops the SDK's layers, which blame the last source of credentials that it tried.
func rootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return fmt.Errorf("(the last source tried said: %w)", err)
}

// accountFlags choose a real account, a saved one or the sample.
type accountFlags struct {
	awsFlags
	From    string `placeholder:"DIR" help:"Use a folder of the AWS CLI's JSON output, and make no call."`
	Sandbox bool   `env:"NODEMETA_SANDBOX" help:"Use the built-in sample account."`
}

func (f *accountFlags) open(ctx context.Context, region string) (function.Environment, error) {
	switch {
	case f.From == "" && !f.Sandbox:
		return f.signIn(ctx, region)
	case f.From != "" && f.Sandbox:
		return function.Environment{}, errors.New("give --from or --sandbox, not both")
	}
	account, err := f.load()
	if err != nil {
		return function.Environment{}, fmt.Errorf("load folder %q: %w", f.From, err)
	}
	account.Region = cmp.Or(region, account.Region)
	return function.Sandboxed(account), nil
}

func (f *accountFlags) load() (*sandbox.Account, error) {
	if f.Sandbox {
		return sandbox.Sample()
	}
	if _, err := os.ReadDir(f.From); err != nil {
		return nil, err
	}
	return sandbox.Load(os.DirFS(f.From))
}

// place is an account with the settings to use in it.
type place struct {
	function.Environment
	settings settings.Settings
	unsaved  []sandbox.Gap
}

func newPlace(env function.Environment, s settings.Settings) place {
	if env.Sandbox == nil {
		return place{Environment: env, settings: s}
	}
	s.CallsPerSecond = math.MaxInt32 // memory has no quota
	return place{env, s, env.Sandbox.Gaps()}
}

func (p place) propagator() *propagate.Propagator {
	return propagate.New(p.settings, p.Cloud(p.settings), p.Queue(p.settings))
}

// gaps warns about the groups that a saved folder holds only half of.
func (p place) gaps(matters func(sandbox.Gap) bool) (warnings []finding.Finding) {
	for _, gap := range p.unsaved {
		if p.settings.Clusters.Match(gap.Cluster) && matters(gap) {
			warnings = append(warnings, propagate.NotSaved(gap.Group, gap.Err))
		}
	}
	return warnings
}

// placeFlags are an account, and settings from flags or from a stack.
type placeFlags struct {
	accountFlags
	Stack    string            `placeholder:"NAME" help:"Take the settings, and the queue, from a deployed stack."`
	QueueURL string            `env:"NODEMETA_QUEUE_URL" placeholder:"URL" help:"Leave the writing to the function behind this queue."`
	Settings settings.Settings `embed:"" group:"Settings"`
}

func (f *placeFlags) place(ctx context.Context) (place, error) {
	region, err := f.region()
	if err != nil {
		return place{}, err
	}
	// The ledger records no settings, so other settings than the stack's would undo its work.
	given := f.Settings
	plain, _ := settings.Load(func(string) string { return "" })
	plain.DryRun, plain.CallsPerSecond, plain.Wiring = given.DryRun, given.CallsPerSecond, settings.Wiring{}
	given.QueueURL = f.QueueURL
	switch {
	case f.Stack != "" && !reflect.DeepEqual(plain, given):
		return place{}, errors.New("--stack gives the settings, so drop the other settings flags and NODEMETA_ variables")
	case f.Stack+f.QueueURL != "" && (f.From != "" || f.Sandbox):
		return place{}, errors.New("a stack or a queue needs a real account, so drop --from and --sandbox")
	}
	env, err := f.open(ctx, region)
	if err != nil || f.Stack == "" {
		return newPlace(env, given), err
	}
	deployed, err := stack.Read(ctx, env.Config, f.Stack)
	s := deployed.Settings
	s.DryRun, s.CallsPerSecond = s.DryRun || given.DryRun, given.CallsPerSecond
	return newPlace(env, s), err
}
