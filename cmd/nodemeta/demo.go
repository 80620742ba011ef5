package main

import (
	"context"

	"nodemeta/internal/demo"
	"nodemeta/internal/report"
)

type demoCommand struct{}

func (*demoCommand) Run(ctx context.Context, t *report.Terminal) error { return demo.Run(ctx, t) }
