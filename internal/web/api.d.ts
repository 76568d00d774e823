// What the page reads of the replies in internal/api and internal/facts.
declare namespace api {
  type State = "queued" | "preparing" | "running" | "waiting" | "verifying" | "finished" | "failed" | "cancelled" | "timed_out" | "lost";
  type CheckStatus = "pending" | "passed" | "failed" | "error" | "none" | "stale";
  type Review = "pending" | "passed" | "failed" | "blocked" | "stale";
  type Need = "plan" | "question" | "approval" | "review" | "follow_up" | "decision" | "apply";
  type TestKind = "regressed" | "vanished" | "flaky" | "fixed" | "already_failing" | "added";

  interface Paging { next_cursor: string; more: boolean }
  interface Usage { input_tokens: number; cached_input_tokens: number; output_tokens: number; cost_usd?: number }
  interface Changes { tree: string; files_changed: number; insertions: number; deletions: number }
  interface TestCounts { passed: number; failed: number; skipped: number; broken?: number }
  type TestTotals = TestCounts & { compared: boolean } & { [K in TestKind as `${K}_count`]?: number };

  interface Result {
    changes?: Changes; diff_incomplete?: boolean; flag_codes: string[];
    check_status: CheckStatus; faulty_checks?: boolean; hidden_failures?: boolean;
  }
  interface RunCore extends Result {
    run_id: string; project: string; project_name: string; host?: string; agent: string; title: string; created_at: string;
    state: State | "unreachable"; done: boolean; round: number; review: Review; settled: boolean; discarded?: boolean;
  }
  interface ListedRun extends RunCore { needs?: Need; asks?: string; applied_to?: "files" | "branch"; rival_count?: number }
  interface Request { request_id: string; kind: "plan" | "question" | "approval"; text: string; abridged?: boolean; subject?: string }
  interface Verdict { notes?: string; waived?: string[]; by: string; by_executor?: boolean; relayed?: boolean }
  interface Run extends RunCore {
    max_rounds: number; revision: number; workspace: "isolated" | "in_place"; workspace_path?: string; session_id?: string;
    read_only?: boolean; auto_fix?: boolean; allowed?: string[]; rival_run_ids?: string[]; chat_url?: string;
    exit_code?: number; signal?: string; survivors?: string[]; claim?: string; activity?: string; verify_error?: string;
    usage?: Usage; total_usage?: Usage; request?: Request; plan?: { by: string };
    applied?: { to: "files" | "branch"; tree: string; branch?: string; pushed_to?: string; note?: string };
  }
  /** What a fleet knows of a run that no daemon can be asked about. */
  interface AwayRun extends RunCore, Pick<Run, "activity" | "claim" | "applied"> { workspace?: ""; reason?: string }

  interface Check {
    command: string; status: CheckStatus; exit_code?: number; signal?: string; reason?: string; duration_ms: number; log_cursor?: string;
    output?: string; tests?: TestCounts; base_status?: CheckStatus; flaky?: boolean; hides_failures?: boolean;
    faulty?: boolean; requested?: boolean; base_hides_failures?: boolean; new_failures?: number;
  }
  interface DroppedCheck { command: string; was?: CheckStatus; faulty?: boolean; by: string; by_executor?: boolean; round: number }
  interface Flag { code: string; detail: string; path?: string; line?: number }
  interface Problem { file?: string; line?: number; message?: string }
  interface Failure extends Problem { test: string }
  interface File { path: string; status: "added" | "modified" | "deleted" | "renamed"; old_path?: string; insertions: number; deletions: number; binary?: boolean }
  interface Summary extends Result, Paging {
    round: number; state: State; done: boolean; tree?: string; root?: string; agent: string; reason?: string;
    blockers: string[]; review: Review; verdict?: Verdict; notes?: string[];
    dropped_checks?: DroppedCheck[];
    checks: Check[]; flags: Flag[]; failures?: Failure[]; problems?: Problem[]; files: File[]; omitted?: { path: string; reason: string }[];
    tests: TestTotals & { [K in TestKind | "proven" | "unproven"]?: string[] };
  }
  interface Standing extends Result { run_id: string; agent: string; state: State; rounds: number; tests?: TestTotals; agent_ms: number; usage: Usage }
  interface Part extends Paging { text: string; tree?: string; ranking?: Standing[] }
  interface Log extends Paging { text: string; done: boolean; previous_cursor?: string }

  interface Round { round: number; agent: string; state: State; spent: { state: State; ms: number }[]; since: string; usage?: Usage }
  interface Event { at: string; round: number; by: string; kind: string; text?: string }
  interface Timeline { rounds: Round[]; events: Event[] }

  interface Project { id: string; name: string; host: string; online: boolean; members?: string[] }
  interface Agent { name: string; available: boolean; default?: boolean; project?: string }

  interface Replies {
    sign_in: { session: string };
    sign_out: object;
    board: Paging & { mark: string; runs: ListedRun[]; unreachable_hosts?: string[] };
    list_projects: Paging & { projects: Project[]; agents: Agent[] };
    list_runs: Paging & { runs: ListedRun[]; unreadable?: string[] };
    bootstrap: { suggested_checks: { command: string; always_run?: boolean }[] };
    timeline: Paging & Timeline;
    evidence: Summary & Part;
    tail: Log;
    poll: Run | AwayRun; dispatch: Run; cancel: Run; answer: Run; verify: Run; review: Run; follow_up: Run; apply: Run;
  }
}
