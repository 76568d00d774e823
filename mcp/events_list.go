package mcp

import (
	"maps"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/facts"
)

type eventList struct {
	Events []eventType `json:"events"`
}

// eventType describes an event to a model. Like a tool, it only grows.
type eventType struct {
	Name          string       `json:"name"`
	Description   string       `json:"description"`
	Delivery      []string     `json:"delivery"`
	InputSchema   objectSchema `json:"inputSchema"`
	PayloadSchema objectSchema `json:"payloadSchema"`
}

func eventTypes() []eventType {
	return []eventType{
		newEventType(api.RunDone,
			"A run has ended and its diff and checks are recorded, also after a follow_up or verify. Then read evidence. Subscribe to run.waiting too, and poll once after subscribing: earlier events are not sent.",
			map[string]property{
				"state":           {Type: "string", Description: "finished says only that the agent ended its turn. Else failed, cancelled, timed_out or lost."},
				"changes":         {Type: "object", Description: "base_tree, tree, files_changed, insertions, deletions."},
				"tests":           {Type: "object", Description: "Counts of tests, such as passed, failed and regressed_count."},
				"diff_incomplete": {Type: "boolean"},
				"faulty_checks":   {Type: "boolean", Description: "Each check that does not pass is at fault itself."},
				"dropped_count":   {Type: "integer", Description: "Checks that were taken off the run."},
				"hidden_failures": {Type: "boolean"},
				"verification":    {Type: "boolean", Description: "A verify has ended, not an agent's turn."},
			}),
		newEventType(api.RunWaiting,
			"A run waits for a plan, the answer to a question, or an approval. Then poll it to read the request. Subscribe to run.done too, and poll once after subscribing: earlier events are not sent.",
			map[string]property{
				"state":        {Type: "string"},
				"request_id":   {Type: "string"},
				"request_kind": {Type: "string", Enum: []string{facts.PlanRequest, facts.QuestionRequest, facts.ApprovalRequest}},
				"approver":     {Type: "string", Description: "owner means that only the user can approve."},
			}),
	}
}

func newEventType(name, description string, payload map[string]property) eventType {
	words := &property{Type: "string"}
	maps.Copy(payload, map[string]property{
		"run_id": {Type: "string"}, "project": {Type: "string"}, "project_name": {Type: "string"}, "agent": {Type: "string"},
		"round": {Type: "integer"}, "max_rounds": {Type: "integer"}, "revision": {Type: "integer", Description: "Higher in a later event of the same run."},
		"check_status": {Type: "string", Description: "pending, passed, failed, error, stale or none."},
		"flag_codes":   {Type: "array", Items: words},
		"blockers":     {Type: "array", Items: words, Description: "What keeps a review from passing."},
	})
	return eventType{
		Name: name, Description: description, Delivery: []string{webhookMode},
		InputSchema: objectSchema{Type: "object", Properties: map[string]property{
			"project": {Type: "string", Description: "Only this project's runs: an id or name from list_projects."},
			"run_id":  {Type: "string", Description: "Only this run."},
		}},
		PayloadSchema: objectSchema{Type: "object", Properties: payload, Required: []string{"run_id", "project", "round", "revision", "state"}, Additional: true},
	}
}
