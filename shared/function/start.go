package function

import (
	"context"
	"fmt"
	"os"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/securityhub"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"

	"nodemeta/shared/cloud"
	"nodemeta/shared/notify"
	"nodemeta/shared/queue"
	"nodemeta/shared/sandbox"
	"nodemeta/shared/settings"
)

// Environment is where a function or a command runs: an AWS account, or a sandbox.
type Environment struct {
	Account notify.Account   // its id and partition may be left for an invocation's ARN to give
	Config  aws.Config       // of an AWS account
	Sandbox *sandbox.Account // nil for an AWS account

	cloud  cloud.APIs
	sqs    queue.API
	notify notify.APIs
}

// Live builds the SDK's clients. It makes no call.
func Live(cfg aws.Config) Environment {
	return Environment{
		Account: notify.Account{Region: cfg.Region}, Config: cfg,
		cloud:  cloud.APIs{EKS: eks.NewFromConfig(cfg), AutoScaling: autoscaling.NewFromConfig(cfg), EC2: ec2.NewFromConfig(cfg)},
		sqs:    sqs.NewFromConfig(cfg),
		notify: notify.APIs{DynamoDB: dynamodb.NewFromConfig(cfg), SNS: sns.NewFromConfig(cfg), SecurityHub: securityhub.NewFromConfig(cfg)},
	}
}

// Sandboxed puts an in-memory account behind every client.
func Sandboxed(a *sandbox.Account) Environment {
	return Environment{
		Account: notify.Account{Partition: a.Partition, ID: a.ID, Region: a.Region}, Sandbox: a,
		cloud:  cloud.APIs{EKS: a, AutoScaling: a, EC2: a},
		sqs:    a,
		notify: notify.APIs{DynamoDB: a, SNS: a, SecurityHub: a},
	}
}

// Cloud is a client with rate limits of its own.
func (e Environment) Cloud(s settings.Settings) *cloud.Client {
	return cloud.New(e.cloud, e.Account.Region, float64(s.CallsPerSecond))
}

// Queue is the queue that the settings name.
func (e Environment) Queue(s settings.Settings) queue.Queue {
	return queue.Queue{API: e.sqs, URL: s.QueueURL}
}

// Start serves a use case as a Lambda function. A bad setting ends the process with the setting's name.
func Start(name string, build Build) {
	s, env, err := environment()
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s cannot start: %v\n", name, err)
		os.Exit(2)
	}
	lambda.Start(New(name, s, env, os.Stdout, build).Invoke)
}

func environment() (settings.Settings, Environment, error) {
	s, err := settings.Load(os.Getenv)
	if err != nil {
		return s, Environment{}, err
	}
	if s.Sandbox {
		sample, err := sandbox.Sample()
		if err != nil {
			return s, Environment{}, err
		}
		return s, Sandboxed(sample), nil
	}
	cfg, err := cloud.Config(context.Background(), "", "")
	return s, Live(cfg), err
}
