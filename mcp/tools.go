package mcp

import (
	"context"
	"strings"

	"github.com/mark3labs/mcp-go/server"

	"github.com/deputy/deputy/brief"
	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/danger"
	"github.com/deputy/deputy/internal/facts"
	"github.com/deputy/deputy/internal/round"
)

// tools is the tool list. ChatGPT freezes it when an app is published, so it
// only grows, and nothing that the owner can change is an enum.
func tools(s api.Service) []server.ServerTool {
	runID := input{name: "run_id", required: true, description: "The run's id, or its first 8 or more characters."}
	cursor := input{name: "cursor", description: "The next_cursor of the previous page."}
	whichRound := input{name: "round", description: "Default: the current round."}
	stillRound := input{name: "round", description: "The round that you looked at. The call is refused if the run has moved on."}
	key := input{name: "idempotency_key", required: true, description: "A name you make up for this request. Send the same one when you retry."}
	chatURL := input{name: "chat_url", description: "The address of the reviewer's chat, to keep with the run."}
	relayed := input{name: "relayed", description: "You are passing on another chat's words."}
	projectsFiles := input{name: "project", description: "For the project's own files."}
	runsFiles := input{name: "run_id", description: "In place of project: for a run's workspace."}

	return []server.ServerTool{
		bind(tool{
			name: api.OpListProjects, title: "List projects and agents",
			description: "List the projects that can be worked on and the agents that can do the work. Call this first.",
			inputs:      []input{cursor},
		}, s.ListProjects),

		bind(tool{
			name: api.OpBootstrap, title: "Get to know a project",
			description: "Call this before you read, edit or delegate. It gives the project's instructions to follow, its skills ranked for the task, checks, uncommitted files and open runs.",
			inputs: []input{
				{name: "project", required: true, description: "A project's id or name."},
				{name: "task", description: "What the user wants, plus English keywords."},
				{name: "path", description: "The file or folder to work on, which may have instructions of its own."},
				cursor,
			},
		}, s.Bootstrap),

		bind(tool{
			name: api.OpReadFile, title: "Read a file or folder",
			description: "Read a file's text and sha256, or list a folder. .git, .env files and keys are hidden.",
			inputs: []input{
				projectsFiles, runsFiles,
				{name: "path", required: true, description: "From the project's root, which is \".\", or a skill's path from bootstrap."},
				{name: "start_line", description: "Counts from 1."},
				{name: "end_line", description: "Included."},
				cursor,
			},
		}, s.ReadFile),

		bind(tool{
			name: api.OpSearchFiles, title: "Search files",
			description: "Find the lines that match pattern, or list files with glob alone. It skips what git ignores, unless glob starts with that path.",
			inputs: []input{
				projectsFiles, runsFiles,
				{name: "pattern", description: "An RE2 expression for one line. In lower case it matches any case."},
				{name: "glob", description: "Such as *.go, src/**/*.{ts,tsx} or a folder."},
				cursor,
			},
		}, s.SearchFiles),

		bind(tool{
			name: api.OpDispatch, title: "Delegate a task", writes: true, destructive: true, openWorld: true,
			description: "Start a coding agent on a project in the background, and return its run at once. The agent sees nothing of this chat, so put all it needs in the brief. " +
				"When it ends, deputy records the diff and runs the checks. The same request with the same idempotency_key returns the same run and starts nothing.",
			inputs: []input{
				{name: "project", required: true, description: "A project's id or name, from list_projects."},
				{name: "goal", required: true, description: "What to achieve and why, in any language. At most 1 MiB."},
				{name: "idempotency_key", required: true, description: "A name you make up for this task, such as fix-login-7f3a. Send the same one when you retry, and a new one for a new task."},
				{name: "agent", description: "An agent's name, from list_projects; default: the owner's choice. Or external: none is started, you do the work (in_place unless you say otherwise) and then call verify."},
				{name: "title", description: "One line for lists."},
				{name: "read_first", description: "Files that the agent should read before it starts."},
				{name: "constraints", description: "What the agent must respect or avoid."},
				{name: "acceptance", description: "How to tell that the task is done."},
				{name: "scope", description: "Globs of the files that the agent should keep to, such as src/**."},
				{name: "checks", description: "Shell commands that deputy runs on the result, such as the tests, after the project's own. Exit 0 passes."},
				{name: "workspace", enum: []string{brief.Isolated, brief.InPlace}, description: "isolated (default): a copy of the project with its uncommitted work. in_place: edit the user's own folder, one run at a time."},
				{name: "base", description: "A git revision for an isolated run to start from, instead of the files as they are."},
				{name: "model", description: "A model name as the agent's CLI knows it."},
				{name: "effort", description: "A reasoning effort as the agent's CLI knows it, such as high."},
				{name: "timeout_seconds", description: "When to stop setup and the agent. Default: the owner's limit, 2 hours unless changed."},
				{name: "read_only", description: "Ask a question about the code: nothing is changed, no checks run, and the answer is the claim."},
				{name: "max_rounds", description: "The first round and its follow-ups. Default 3."},
				{name: "auto_fix", description: "Follow up automatically while checks fail or tests were tampered with, but not for a faulty check. The run is done after the last round."},
				{name: "rivals", description: "Further agents to give the same brief to, each in a run of its own. evidence with part compare ranks them."},
				{name: "allow", enum: danger.Liftable, description: "Refused operations to lift. Only if the user asks, and the project permits."},
				{name: "plan_first", description: "Wait for a reviewer's plan, given with answer, before any work."},
				chatURL,
			},
		}, s.Dispatch),

		calledByCard(bind(tool{
			name: api.OpPoll, title: "Check on a run",
			description: "Get a run's state, waiting if asked. Repeat until done is true, or the state is waiting for an answer. The state finished means only that the agent ended its turn: " +
				"changes and check_status say what deputy saw, and claim is the agent's unverified word.",
			inputs: []input{
				runID,
				{name: "wait_seconds", description: "How long to wait for the run to be done. Default 0, at most 45."},
				{name: "after_revision", description: "Return as soon as the revision is higher than this. Use it to wait for another party's plan or verdict."},
			},
		}, s.Poll)),

		showsCard(bind(tool{
			name: api.OpShowRun, title: "Show a run's live card",
			description: "Show the user a live card of a run, once per round. If this chat shows cards, end your turn: the card posts a message when the run is done or waiting. If not, or if unsure, use poll.",
			inputs:      []input{runID},
		}, func(ctx context.Context, req api.ShowRunRequest) (api.Run, error) {
			return s.Poll(ctx, api.PollRequest{RunID: req.RunID})
		})),

		bind(tool{
			name: api.OpTail, title: "Read a run's log",
			description: "Read a page of a run's log, during the run or after it.",
			inputs: []input{
				runID,
				{name: "stream", enum: round.Logs, description: "activity (default) is the readable account; stdout and stderr are the agent's raw output; base is the checks on the files before the change; gateway is its tool calls."},
				whichRound,
				{name: "command_id", description: "Read the output of this run_command instead."},
				{name: "cursor", description: `Leave out for the end of the log, "0" for its start, or a next_cursor to read on.`},
				{name: "max_bytes", description: "Default 8192, at most 15360."},
			},
		}, s.Tail),

		bind(tool{
			name: api.OpCancel, title: "Stop a run", writes: true, destructive: true,
			description: "Stop a run and every process it started. Its changes so far are kept and recorded. A run that is already done stays as it is, unless you discard it.",
			inputs: []input{
				runID, {name: "reason", description: "Why, for the record."}, stillRound,
				{name: "command_id", description: "Stop only this run_command."},
				{name: "discard", description: "The work is not wanted: the run can no longer be reviewed, followed up or applied. Changes made in place stay."},
			},
		}, s.Cancel),

		bind(tool{
			name: api.OpListRuns, title: "List runs",
			description: "List runs, newest first. Use it to pick up work from an earlier chat, or to see whether a dispatch arrived.",
			inputs: []input{
				{name: "project", description: "Only this project's, by id or name."},
				{name: "state", description: "Only those in this state: " + strings.Join(facts.StateNames(), ", ") + "."},
				{name: "idempotency_key", description: "Only those dispatched with this key."},
				{name: "limit", description: "Default 20, at most 100."},
				cursor,
			},
		}, s.ListRuns),

		bind(tool{
			name: api.OpEvidence, title: "See what a run really did",
			description: "Read what deputy itself recorded of a run. Review this, not the agent's claim. Flags point at removed, skipped or weakened tests and other things to look at; blockers are what stands in the way of a pass.",
			inputs: []input{
				runID,
				{name: "part", enum: api.Parts, description: "summary (default): flags, checks, tests before and after, and changed files. diff: the changes of all rounds so far as a patch. " +
					"round_diff: those of one round. brief: the prompt. claim: the agent's whole last message. history: who did what. compare: rivals, best first. plan: the reviewer's. handoff: the message that asks a chat to plan or review. request: an abridged one, whole."},
				whichRound,
				{name: "path", description: "With part diff: only this file or folder."},
				cursor,
			},
		}, s.Evidence),

		bind(tool{
			name: api.OpVerify, title: "Record and check a run's files", writes: true, destructive: true, openWorld: true,
			description: "Record a run's workspace and run its checks, in the background; poll until done. Call it when your work in an external run is complete, or when checks are stale, faulty or could not run. It starts no agent and uses up no round.",
			inputs: []input{
				runID, key,
				{name: "checks", description: "Further shell commands to run, now and in later rounds. They replace those of an earlier verify."},
				{name: "drop_checks", description: "Commands of checks to take off the run, such as a mistyped one. Only the brief's or a verify's, never the project's. The evidence keeps who dropped what."},
				{name: "claim", description: "For an external run: your report of what you did."},
				chatURL,
			},
		}, s.Verify),

		bind(tool{
			name: api.OpReview, title: "Give a verdict", writes: true,
			description: "Record your verdict on a done run, after reading its evidence and diff. pass is refused while the evidence lists blockers, unless you waive them and say why. It changes no files.",
			inputs: []input{
				runID,
				{name: "tree", required: true, description: "The tree of the evidence that you read."},
				{name: "verdict", required: true, enum: facts.Verdicts, description: "pass: fit to apply. fail: needs a follow_up. blocked: needs the user."},
				{name: "notes", description: "Your reasons. A follow_up passes them on to the agent."},
				{name: "waive", description: "Blockers to accept: one check's command as the evidence shows it, checks for all of them, or a flag's code. A check blocks even if it failed before the change. The waiver is kept and shown to the user."},
				stillRound, relayed, chatURL,
			},
		}, s.Review),

		bind(tool{
			name: api.OpFollowUp, title: "Start the next round", writes: true, destructive: true, openWorld: true,
			description: "Have the agent go on in the same workspace and session; poll until done. deputy adds the failing tests, error lines and flags to your feedback. It also resumes a failed, cancelled, timed-out or lost run.",
			inputs: []input{
				runID, key,
				{name: "feedback", description: "What is wrong or missing."},
				{name: "agent", description: "Another agent to take over, with the brief and the history; or external, to go on yourself."},
				stillRound,
				{name: "max_rounds", description: "Raises the run's limit. Do that only if the user wants more rounds."},
			},
		}, s.FollowUp),

		bind(tool{
			name: api.OpApply, title: "Apply reviewed work", writes: true, destructive: true, openWorld: true,
			description: "Deliver a run's work after a review that passed. It keeps the user's own edits, and is all or nothing: a conflict names the files and changes none.",
			inputs: []input{
				runID,
				{name: "to", enum: []string{facts.ToFiles, facts.ToBranch}, description: "files (default): merge into the project's folder. branch: one commit on a new branch, without switching to it."},
				{name: "branch", description: "The new branch's name. Default: deputy/ and the start of the run's id."},
				{name: "push", description: "Also push that branch. Only if the user asks, and the project allows it."},
			},
		}, s.Apply),

		bind(tool{
			name: api.OpAnswer, title: "Answer a waiting run", writes: true,
			description: "Answer the request of a run whose state is waiting: for a plan (read the real files first), a question or an approval. A plan grants no permission.",
			inputs: []input{
				runID,
				{name: "request_id", required: true, description: "From the run's request."},
				{name: "text", description: "The plan (files, steps, risks and checks), the answer, or why you deny."},
				{name: "approve", description: "For an approval. Most are the owner's to give."},
				{name: "for_run", description: "Approve that tool for the whole run."},
				relayed, chatURL,
			},
		}, s.Answer),

		bind(tool{
			name: api.OpEditFile, title: "Edit a file", writes: true, destructive: true,
			description: "Change one file yourself, for a change too small to delegate, in a project with direct. First bootstrap, and dispatch with agent external; afterwards call verify. Give old_text and new_text, or content, or delete.",
			inputs: []input{
				runID,
				{name: "path", required: true, description: "From the project's root."},
				key,
				{name: "old_text", description: "Text that occurs exactly once in the file."},
				{name: "new_text", description: "What replaces it."},
				{name: "content", description: "The whole text of a new or replaced file."},
				{name: "delete", description: "Delete the file."},
				{name: "sha256", description: "From read_file or the last edit. The call is refused if the file has changed since."},
			},
		}, s.EditFile),

		bind(tool{
			name: api.OpRunCommand, title: "Run a shell command", writes: true, destructive: true, openWorld: true,
			description: "Run a shell command in the background, in a project with direct. If done is false, the same call again waits on the same command. No push, hard reset, deploy or change of secrets unless the user asks.",
			inputs: []input{
				{name: "run_id", description: "An external run, to work in its files; call verify afterwards."},
				{name: "project", description: "Instead of run_id, for a question such as git log: it runs on a copy, and changes nothing."},
				{name: "command", required: true, description: "It gets no input and no terminal."},
				key,
				{name: "wait_seconds", description: "Default 30, at most 45."},
				{name: "timeout_seconds", description: "When to stop it. Default: the owner's limit, 20 minutes unless changed."},
			},
		}, s.RunCommand),
	}
}
