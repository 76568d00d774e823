package mcp

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/client"
	tk "github.com/deputy/deputy/internal/testkit"
)

var update = flag.Bool("update", false, "rewrite testdata/tools.json")

func toolList(t *testing.T) json.RawMessage {
	ctx := api.WithCaller(t.Context(), api.Caller{Role: api.Dispatcher})
	message, err := json.Marshal(New(new(client.Client), "test").mcp.HandleMessage(ctx, []byte(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)))
	tk.Check(t, err)
	var response struct {
		Result struct{ Tools json.RawMessage }
	}
	tk.Check(t, json.Unmarshal(message, &response))
	return response.Result.Tools
}

// ChatGPT freezes the list, so any change to it is a change of the interface.
func TestTheToolListIsTheSnapshot(t *testing.T) {
	got, err := json.MarshalIndent(toolList(t), "", "  ")
	tk.Check(t, err)
	if *update {
		tk.Check(t, os.WriteFile("testdata/tools.json", append(got, '\n'), 0o644))
	}
	tk.Equal(t, "the tool list (if the change only adds, run go test ./mcp -update)", string(got)+"\n", tk.Read(t, "testdata/tools.json"))
}

func TestToolsSuitEveryClient(t *testing.T) {
	list := toolList(t)
	tk.Equal(t, "the list fits 26 KB", len(list) <= 26<<10, true)
	var tools []struct {
		Name        string
		InputSchema objectSchema
		Annotations map[string]bool
	}
	tk.Check(t, json.Unmarshal(list, &tools))
	requests := map[string]map[string]string{
		api.OpListProjects: api.Inputs[api.ListProjectsRequest](), api.OpDispatch: api.Inputs[api.DispatchRequest](),
		api.OpShowRun: api.Inputs[api.ShowRunRequest](), api.OpPoll: api.Inputs[api.PollRequest](), api.OpTail: api.Inputs[api.TailRequest](), api.OpCancel: api.Inputs[api.CancelRequest](),
		api.OpListRuns: api.Inputs[api.ListRunsRequest](), api.OpEvidence: api.Inputs[api.EvidenceRequest](),
		api.OpBootstrap: api.Inputs[api.BootstrapRequest](), api.OpReadFile: api.Inputs[api.ReadFileRequest](), api.OpSearchFiles: api.Inputs[api.SearchFilesRequest](),
		api.OpVerify: api.Inputs[api.VerifyRequest](), api.OpReview: api.Inputs[api.ReviewRequest](),
		api.OpFollowUp: api.Inputs[api.FollowUpRequest](), api.OpApply: api.Inputs[api.ApplyRequest](),
		api.OpAnswer: api.Inputs[api.AnswerRequest](), api.OpEditFile: api.Inputs[api.EditFileRequest](), api.OpRunCommand: api.Inputs[api.RunCommandRequest](),
	}
	tk.Equal(t, "tools", len(tools), len(requests))
	manual := tk.Read(t, "../docs/tools.md")
	for _, tool := range tools {
		inputs := slices.Sorted(maps.Keys(tool.InputSchema.Properties))
		tk.Equal(t, tool.Name+"'s inputs", inputs, slices.Sorted(maps.Keys(requests[tool.Name])))
		tk.Equal(t, tool.Name+"'s hints", len(tool.Annotations), 4)
		tk.Equal(t, tool.Name+" is read-only", tool.Annotations["readOnlyHint"], api.OnlyReads(tool.Name))
		for _, name := range append(inputs, tool.Name) {
			tk.Contains(t, manual, "`"+name+"`")
		}
	}
}
