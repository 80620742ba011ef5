package function

import (
	"context"
	"io"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"nodemeta/internal/account"
	"nodemeta/internal/run"
	"nodemeta/shared/cloud"
	"nodemeta/shared/event"
	"nodemeta/shared/finding"
	"nodemeta/shared/notify"
	"nodemeta/shared/queue"
	"nodemeta/shared/sandbox"
	"nodemeta/shared/settings"
)

// Handler is a use case that returns its whole outcome in one finding.Result.
//
// Deprecated: see UseCase.
type Handler interface {
	Event(context.Context, event.Event) (finding.Result, error)
	// Message handles the body of a queued message.
	Message(ctx context.Context, id, body string) (finding.Result, error)
	// Patience is how long a message keeps coming back before its subject is left to the sweep.
	Patience() time.Duration
}

type flatHandler struct{ Handler }

func (h flatHandler) HandleEvent(ctx context.Context, e event.Event) (run.Outcome, error) {
	return run.Unflatten(h.Event(ctx, e))
}

func (h flatHandler) HandleMessage(ctx context.Context, id, body string) (run.Outcome, error) {
	return run.Unflatten(h.Message(ctx, id, body))
}

// Build makes a use case.
//
// Deprecated: see UseCase.
type Build func(settings.Settings, Environment) Handler

func (b Build) useCase(s settings.Settings, acct account.Account) run.Handler {
	return flatHandler{b(s, environmentOf(acct))}
}

// New wires a use case.
//
// Deprecated: see Wire.
func New(name string, s settings.Settings, env Environment, out io.Writer, build Build) *Function {
	return Wire(name, s, env.current(), out, build.useCase)
}

// Start serves a use case as a Lambda function.
//
// Deprecated: see Serve.
func Start(name string, build Build) { Serve(name, build.useCase) }

// Environment is where a function or a command runs: an AWS account, or a sandbox.
//
// Deprecated: this package is now only the Lambda runtime.
type Environment struct {
	Account notify.Account   // its id and partition may be left for an invocation's ARN to give
	Config  aws.Config       // of an AWS account
	Sandbox *sandbox.Account // nil for an AWS account

	opened account.Account
}

func environmentOf(acct account.Account) Environment {
	return Environment{Account: acct.Identity, Config: acct.Config, Sandbox: acct.Sandbox, opened: acct}
}

// current takes over whatever the caller has changed in the exported fields.
func (e Environment) current() account.Account {
	e.opened.Identity = e.Account
	e.opened.Config = e.Config
	e.opened.Sandbox = e.Sandbox
	return e.opened
}

// Live builds the SDK's clients. It makes no call.
//
// Deprecated: as Environment.
func Live(cfg aws.Config) Environment { return environmentOf(account.Live(cfg)) }

// Sandboxed puts an in-memory account behind every client.
//
// Deprecated: as Environment.
func Sandboxed(a *sandbox.Account) Environment { return environmentOf(account.Sandboxed(a)) }

// Cloud is a client with rate limits of its own.
func (e Environment) Cloud(s settings.Settings) *cloud.Client { return e.current().Cloud(s) }

// Queue is the queue that the settings name.
func (e Environment) Queue(s settings.Settings) queue.Queue { return e.current().Queue(s) }
