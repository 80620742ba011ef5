package function

import (
	"context"
	"errors"
	"hash/crc32"
	"strconv"
	"time"

	"github.com/aws/aws-lambda-go/events"

	"nodemeta/internal/run"
	"nodemeta/shared/queue"
)

const afterFault = time.Minute

// afterWait is spread out, so that groups which were made together do not all come back together.
func afterWait(messageID string) time.Duration {
	return time.Duration(20+crc32.ChecksumIEEE([]byte(messageID))%11) * time.Second
}

// deliver handles one queued message, and decides whether and when it comes back.
func (in *invocation) deliver(ctx context.Context, message events.SQSMessage) {
	sent, _ := strconv.ParseInt(message.Attributes["SentTimestamp"], 10, 64)
	due := time.UnixMilli(sent)
	if subject, err := queue.Decode(message.Body); err == nil && !in.queue.Inline() {
		due = due.Add(time.Duration(subject.DelaySeconds) * time.Second)
		if early := time.Until(due); early >= time.Second && message.Attributes["ApproximateReceiveCount"] == "1" {
			in.again(ctx, message, early)
			return
		}
	}
	wait, err := in.run(ctx, func(ctx context.Context) (run.Outcome, error) {
		return in.handler.HandleMessage(ctx, message.MessageId, message.Body)
	})
	switch {
	case err == nil && (!wait || in.queue.Inline()):
	case time.Since(due) > in.handler.Patience() && !errors.Is(err, queue.ErrUnreadable) && !in.queue.Inline():
		in.log.Warn("left to the sweep", "messageId", message.MessageId)
	case err != nil:
		in.again(ctx, message, afterFault)
	default:
		in.again(ctx, message, afterWait(message.MessageId))
	}
}

// again keeps the message on the queue. That is a batch item failure, which Lambda does not count as an error.
func (in *invocation) again(ctx context.Context, message events.SQSMessage, after time.Duration) {
	kept := events.SQSBatchItemFailure{ItemIdentifier: message.MessageId}
	in.reply.BatchItemFailures = append(in.reply.BatchItemFailures, kept)
	if in.queue.Inline() {
		return
	}
	if err := in.queue.Hide(ctx, message.ReceiptHandle, after); err != nil {
		in.fail(err) // it still comes back, after the queue's own timeout
	}
}
