package cloud

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// Throttling comes in bursts, which are worth riding out. Any other fault gets the SDK's usual three attempts.
const (
	throttledAttempts = 6
	maxBackoff        = 2 * time.Second
)

// newRetryer also slows a client down while it is throttled, which leaves the quota to Cluster Autoscaler.
func newRetryer() aws.Retryer {
	jitter := retry.NewExponentialJitterBackoff(maxBackoff)
	throttles := retry.IsErrorThrottles(retry.DefaultThrottles)
	backoff := func(attempt int, err error) (time.Duration, error) {
		if attempt >= retry.DefaultMaxAttempts && !throttles.IsErrorThrottle(err).Bool() {
			return 0, err
		}
		return jitter.BackoffDelay(attempt, err)
	}
	return retry.NewAdaptiveMode(func(adaptive *retry.AdaptiveModeOptions) {
		adaptive.StandardOptions = append(adaptive.StandardOptions, func(standard *retry.StandardOptions) {
			standard.MaxAttempts = throttledAttempts
			standard.Backoff = retry.BackoffDelayerFunc(backoff)
		})
	})
}

var errEmptyReply = errors.New("the reply is empty")

// needsBody holds how the names start of the calls whose reply matters: every read, and the writes that only their
// reply confirms. Some other writes rightly have no body.
var needsBody = []string{"Describe", "List", "Get", "Query", "SendMessage", "Publish", "BatchImport"}

// refuseEmptyReplies fails a call that a faulty proxy answers with HTTP 200 and no body.
// The SDK would decode that as a reply that lists nothing, and we would take it to mean that all is gone.
func refuseEmptyReplies(stack *middleware.Stack) error {
	operation := stack.ID()
	if !slices.ContainsFunc(needsBody, func(verb string) bool { return strings.HasPrefix(operation, verb) }) {
		return nil
	}
	return stack.Deserialize.Add(middleware.DeserializeMiddlewareFunc("RefuseEmptyReply", checkBody), middleware.After)
}

func checkBody(
	ctx context.Context, in middleware.DeserializeInput, next middleware.DeserializeHandler,
) (middleware.DeserializeOutput, middleware.Metadata, error) {
	out, metadata, err := next.HandleDeserialize(ctx, in)
	response, isHTTP := out.RawResponse.(*smithyhttp.Response)
	if err != nil || !isHTTP || response.StatusCode >= http.StatusMultipleChoices {
		return out, metadata, err
	}
	body := bufio.NewReader(response.Body)
	response.Body = struct {
		io.Reader
		io.Closer
	}{body, response.Body}
	if start, err := body.Peek(64); errors.Is(err, io.EOF) && len(bytes.TrimSpace(start)) == 0 {
		return out, metadata, errEmptyReply
	}
	return out, metadata, nil
}
