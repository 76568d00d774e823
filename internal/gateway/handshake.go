package gateway

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/deputy/deputy/internal/text"
)

// modernVersion is the first revision of MCP without a handshake.
const modernVersion = mcp.ProtocolVersion20260728

// greeting is the result of initialize.
type greeting struct {
	ProtocolVersion string `json:"protocolVersion"`
	Capabilities    struct {
		Tools     *struct{} `json:"tools,omitempty"`
		Resources *struct{} `json:"resources,omitempty"`
		Prompts   *struct{} `json:"prompts,omitempty"`
	} `json:"capabilities"`
	ServerInfo   identity `json:"serverInfo"`
	Instructions string   `json:"instructions,omitempty"`
}

type identity struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// clientIdentity is what the servers are told of the gateway.
var clientIdentity = identity{"deputy", "1"}

// introduce tries the handshake first, since nearly every server knows it, and some hang at any other first request.
func (u *upstream) introduce(ctx context.Context) (err error) {
	u.greeting, err = u.greet(ctx)
	if !errors.As(err, new(*rpcError)) && !errors.Is(err, errNoSession) {
		return err
	}
	u.modern, u.definitions = true, map[string]json.RawMessage{}
	u.setVersion(modernVersion)
	var discovered struct {
		greeting
		SupportedVersions []string `json:"supportedVersions"`
	}
	result, _ := u.send(ctx, "server/discover", struct{}{}) // if it fails too, the first error says more
	if json.Unmarshal(result, &discovered) != nil || !slices.Contains(discovered.SupportedVersions, modernVersion) {
		return err
	}
	u.greeting = discovered.greeting
	return nil
}

func (u *upstream) greet(ctx context.Context) (answer greeting, err error) {
	var hello struct {
		ProtocolVersion string `json:"protocolVersion"`
		Capabilities    struct {
			Roots *struct{} `json:"roots,omitempty"`
		} `json:"capabilities"`
		ClientInfo identity `json:"clientInfo"`
	}
	hello.ProtocolVersion, hello.ClientInfo = mcp.LATEST_LEGACY_PROTOCOL_VERSION, clientIdentity
	if u.process != nil { // a path means nothing to another machine
		hello.Capabilities.Roots = &struct{}{}
	}
	result, err := u.send(ctx, "initialize", hello)
	if err != nil {
		return answer, err
	}
	if json.Unmarshal(result, &answer) != nil || answer.ProtocolVersion == "" {
		return answer, fmt.Errorf("its answer to initialize is not MCP: %s", text.Quote(string(result)))
	}
	u.setVersion(answer.ProtocolVersion)
	if err := u.notify(ctx, "notifications/initialized", nil); err != nil {
		return answer, u.explain(ctx, err)
	}
	return answer, nil
}

func (u *upstream) setVersion(version string) {
	if connection, ok := u.transport.(transport.HTTPConnection); ok {
		connection.SetProtocolVersion(version)
	}
}

// stamp adds what a modern server wants with each request, in place of a handshake.
func (u *upstream) stamp(request *transport.JSONRPCRequest) {
	var known params
	var fields map[string]json.RawMessage
	given := encode(request.Params)
	_, _ = json.Unmarshal(given, &known), json.Unmarshal(given, &fields) // an object of our own making
	meta := map[string]json.RawMessage{
		mcp.MetaKeyProtocolVersion: encode(modernVersion), mcp.MetaKeyClientInfo: encode(clientIdentity), mcp.MetaKeyClientCapabilities: encode(struct{}{}),
	}
	if known.Meta.ProgressToken != nil {
		meta["progressToken"] = known.Meta.ProgressToken
	}
	fields["_meta"] = encode(meta)

	headers := mcp.StandardHeaders(modernVersion, mcp.MCPMethod(request.Method), given)
	var definition struct {
		InputSchema json.RawMessage `json:"inputSchema"`
	}
	if request.Method == "tools/call" && json.Unmarshal(u.definitions[known.Name], &definition) == nil {
		maps.Copy(headers, mcp.GenerateParamHeaders(&mcp.Tool{RawInputSchema: definition.InputSchema}, given))
	}
	request.Params, request.Header = fields, http.Header{}
	for name, value := range headers {
		request.Header.Set(name, value)
	}
}

func isComplete(result json.RawMessage) bool {
	var fields struct {
		ResultType string `json:"resultType"`
	}
	return json.Unmarshal(result, &fields) == nil && (fields.ResultType == "" || fields.ResultType == "complete")
}
