package e2e

import (
	"flag"
	"path"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	tk "github.com/deputy/deputy/internal/testkit"
)

var allOnAFleet = flag.Bool("fleet", false, "run every test through a fleet, though many look at one daemon's insides")

// These run as they are, with their machine behind a front. The first two reach every tool, and run with -short too.
var suite = []func(*testing.T){
	TestTheOfficialClientWorksInBothDirections,
	TestEveryToolAgainstEveryCaller,

	TestAChangeAfterTheEvidenceMakesItStale,
	TestACommandOnAProjectChangesNothing,
	TestAFaultyCheckSpendsNoRoundAndCanBeDropped,
	TestAConflictNamesTheFilesAndChangesNothing,
	TestALaunchedAgentWaitsForItsPlan,
	TestAProcessOfARunMayOnlyRead,
	TestAProfileSaysWhoApproves,
	TestARelayedPlanAndVerdictShowAsSuch,
	TestAReviewerBootstrapsReadsAndSearches,
	TestARoundCancelledInTheQueueKeepsTheWorkSoFar,
	TestARunGoesFromDispatchToApplyInChromium,
	TestATamperingFlagBlocksUntilItIsWaived,
	TestAnApprovalIsTheOwnersAndSurvivesTheDaemon,
	TestAnEditRebuildsAReapedWorkspace,
	TestAnEditWaitsWhileTheRunPrepares,
	TestAnExecutorStartsNoAgent,
	TestApplyIsBusyWhileARunWorksInPlace,
	TestApplyToABranch,
	TestApplyToFilesKeepsTheUsersEdits,
	TestDirectWorkNeedsTheOwnersSetting,
	TestDiscard,
	TestEachCheckIsWaivedByItsCommand,
	TestEachRoundKeepsItsOwn,
	TestFiftySimultaneousDispatchesStartOneAgent,
	TestFollowUpResumesWhateverWentWrong,
	TestOneExecutorForAWorkspace,
	TestPollWakesOnARevisionAndShowsActivity,
	TestPush,
	TestReadingARunOfAProjectInASubfolder,
	TestRivals,
	TestTheCardUnderTheOfficialHostBridge,
	TestTheChatAndAnAgentTakeTurns,
	TestTheDirectLane,
	TestTheExecutorWorksAndTheChatReviews,
	TestTheFirstPageOfAHugeSummaryHasTheStartOfEveryList,
	TestTheLimitOfRounds,
	TestTwentySimultaneousFollowUpsStartOneRound,
	TestVerifyLeavesHowTheAgentEnded,
	TestWhatAnExecutorDoesAfterVerifyIsInTheEvidence,
	TestTheOfficialTypeScriptClients,
}

func TestTheSameSuiteOnAFleet(t *testing.T) {
	t.Parallel()
	for i, test := range suite {
		if i < 2 || !testing.Short() {
			t.Run(path.Ext(runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name())[1:], test)
		}
	}
}

func onAFleet(t *testing.T) bool {
	return *allOnAFleet || strings.HasPrefix(t.Name(), "TestTheSameSuiteOnAFleet/")
}

// throughTheFront is deputy for a test on a fleet. What only a machine can do still goes to its daemon.
const throughTheFront = `#!/bin/sh
case " $* " in " stop "* | " diff "* | *" --undo "*) ;; *) export DEPUTY_FLEET=1 ;; esac
exec DEPUTY "$@"
`

// joinFleet puts the machine behind a front, beside two others that have no projects.
func (m *machine) joinFleet() {
	others := []*machine{bareMachine(m.t), bareMachine(m.t)}
	for _, other := range others {
		tk.Write(m.t, other.state, tk.Files{"config.yaml": "listen: 127.0.0.1:0\n"})
	}
	plain := *m
	m.fleet = startFleet(sharedTemporal(m.t), "", slices.Insert(others, 0, &plain)...)
	tk.Write(m.t, m.home, tk.Files{"bin/deputy": strings.Replace(throughTheFront, "DEPUTY ", m.program+" ", 1)})
	m.program = m.home + "/bin/deputy"
	m.t.Cleanup(func() { m.program, m.fleet = plain.program, nil })
}

// shareSettings gives the front those of a test's settings that are a front's affair.
func (f *testFleet) shareSettings(top string) {
	f.configureFront(strings.Join(regexp.MustCompile(`(?m)^(public_url|allowed_hosts|max_request_\w+|max_waiting_polls):.*$`).FindAllString(top, -1), "\n"))
}
