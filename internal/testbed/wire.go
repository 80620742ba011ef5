package testbed

import (
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/credentials"

	"nodemeta/internal/account"
	"nodemeta/shared/cloud"
)

type answerer func() (status int, body string)

func (answer answerer) Do(request *http.Request) (*http.Response, error) {
	status, body := answer()
	return &http.Response{
		StatusCode: status, Header: http.Header{}, Request: request,
		Body: io.NopCloser(strings.NewReader(body)), ContentLength: -1,
	}, nil
}

// OverTheWire has the SDK's real clients, as a function configures them. Nothing is sent: answer gives each reply.
func OverTheWire(answer func() (status int, body string)) account.Account {
	cfg, err := cloud.Config(context.Background(), "", "eu-west-1")
	if err != nil {
		panic(err) // the environment names a profile that does not exist
	}
	cfg.Credentials = credentials.NewStaticCredentialsProvider("test", "test", "")
	cfg.HTTPClient = answerer(answer)
	return account.Live(cfg)
}
