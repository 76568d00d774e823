package acp

import (
	"context"
	"errors"
	"fmt"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/deputy/deputy/internal/text"
)

// refusal is an agent's error in answer to a request.
type refusal struct {
	method string
	cause  *sdk.RequestError
}

func (r refusal) Error() string {
	return text.Line(fmt.Sprintf("%s failed: %s %s", r.method, r.cause.Message, r.cause.Data), maxError)
}

// request sends one to the agent, and waits for its answer.
func request[Reply any](ctx context.Context, c *Client, method string, params any) (Reply, error) {
	reply, err := sdk.SendRequest[Reply](c.conn, ctx, method, params)
	if cause, ok := errors.AsType[*sdk.RequestError](err); ok {
		err = refusal{method, cause}
	}
	return reply, err
}

func needsLogin(err error) bool {
	r, ok := errors.AsType[refusal](err)
	return ok && r.cause.Code == sdk.NewAuthRequired(nil).Code
}
