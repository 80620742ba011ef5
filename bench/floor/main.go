// Command floor is the least that a function with nodemeta's clients can be. The benchmark measures
// the real functions' size and cold start against it.
package main

import (
	"context"
	"log"
	"runtime"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/securityhub"
	"github.com/aws/aws-sdk-go-v2/service/sns"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
)

func main() {
	cfg, err := config.LoadDefaultConfig(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	runtime.KeepAlive(eks.NewFromConfig(cfg))
	runtime.KeepAlive(autoscaling.NewFromConfig(cfg))
	runtime.KeepAlive(ec2.NewFromConfig(cfg))
	runtime.KeepAlive(sqs.NewFromConfig(cfg))
	runtime.KeepAlive(dynamodb.NewFromConfig(cfg))
	runtime.KeepAlive(sns.NewFromConfig(cfg))
	runtime.KeepAlive(securityhub.NewFromConfig(cfg))
	lambda.Start(func() error { return nil })
}
