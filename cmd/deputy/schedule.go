package main

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/client"
	"github.com/deputy/deputy/internal/schedule"
	"github.com/deputy/deputy/internal/terminal"
	"github.com/deputy/deputy/internal/text"
)

func (a *app) scheduleCommand() *cobra.Command {
	list := &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List the schedules, with their next and last runs",
		Args: takes(0, 0), RunE: func(cmd *cobra.Command, _ []string) error { return a.listSchedules(cmd.Context()) },
	}
	act := func(verb, op, short string, say func(context.Context, api.Schedule)) *cobra.Command {
		return a.forSchedule(&cobra.Command{Use: verb + " NAME", Short: short}, func(ctx context.Context, name string) error {
			s, err := a.daemon.Schedule(ctx, op, name)
			return a.reportSchedule(ctx, s, err, say)
		})
	}
	var start startFlags
	run := a.forSchedule(&cobra.Command{Use: "run NAME", Short: "Dispatch a schedule's brief now, and wait for it"}, func(ctx context.Context, name string) error {
		dispatched, err := a.daemon.RunSchedule(context.WithoutCancel(ctx), name)
		if err != nil {
			return err
		}
		return a.followDispatch(ctx, dispatched, start, dispatched.Agent+" on "+dispatched.ProjectName)
	})
	start.addDetachTo(run)
	remove := act("remove", api.OpRemoveSchedule, "Delete a schedule; its runs stay", func(_ context.Context, s api.Schedule) { a.out.Say("Removed %s.", s.Name) })
	remove.Aliases = []string{"rm"}
	return group("schedule", "Dispatch briefs at set times", a.addScheduleCommand(), a.withJSON(list),
		act("show", api.OpGetSchedule, "Show a schedule's brief and its last runs", func(ctx context.Context, s api.Schedule) {
			a.out.Schedule(s, upcoming(s), a.runsOf(ctx, s.Ticks))
		}),
		run,
		act("pause", api.OpPauseSchedule, "Start no more runs until it is resumed", a.sayWhen),
		act("resume", api.OpResumeSchedule, "Go on from the next tick", a.sayWhen),
		remove)
}

func (a *app) forSchedule(cmd *cobra.Command, run func(ctx context.Context, name string) error) *cobra.Command {
	cmd.Args, cmd.ValidArgsFunction = takes(1, 1), firstArgument(a.scheduleNames)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return run(cmd.Context(), args[0]) }
	return a.withJSON(cmd)
}

func (a *app) addScheduleCommand() *cobra.Command {
	var req api.AddScheduleRequest
	var f briefFlags
	cmd := &cobra.Command{
		Use: "add NAME --cron TIMES [GOAL | -f BRIEF]", Short: "Dispatch a brief on a cron expression",
		Long: `Dispatch a brief on a cron expression, with the flags of "deputy run". The brief is copied now.

A tick is skipped while the last run is alive. Of the ticks that pass while the
machine or the daemon is off, one runs when it is back.`,
		Example: `  deputy schedule add nightly --cron "0 3 * * *" --tz Asia/Shanghai "Update the dependencies" --check "npm test"
  deputy schedule add audit --cron "30 9 * * MON" -f audit.md --read-only`,
		Args: takes(1, 2), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			req.Name = args[0]
			return a.addSchedule(cmd.Context(), req, f, args[1:])
		},
	}
	cmd.Flags().StringVar(&req.Cron, "cron", "", "the `times`, in quotes: minute, hour, day, month and weekday; or @daily, or \"@every 6h\"")
	cmd.Flags().StringVar(&req.TimeZone, "tz", "", "their time `zone`, such as Asia/Shanghai (default: this machine's)")
	cmd.Flags().BoolVar(&req.Replace, "replace", false, "take the place of a schedule of that name")
	a.addBriefFlags(cmd, &f)
	return a.withJSON(cmd)
}

func (a *app) addSchedule(ctx context.Context, req api.AddScheduleRequest, f briefFlags, goal []string) (err error) {
	expression, zone := schedule.SplitZone(req.Cron)
	switch {
	case expression == "":
		return misusef(`--cron is missing; for three at night, write --cron "0 3 * * *"`)
	case zone != "" && req.TimeZone != "" && zone != req.TimeZone:
		return misusef("--cron names the zone %s and --tz names %s; give one of them", text.Quote(zone), text.Quote(req.TimeZone))
	case len(goal) == 0 && f.file == "":
		return misusef("the goal is missing; give the schedule's name and then what the agent should do, or a brief with -f FILE")
	}
	req.Cron, req.TimeZone = expression, cmp.Or(strings.TrimSpace(req.TimeZone), zone, ownZone())
	if req.Brief, err = a.briefFrom(ctx, f, goal); err != nil {
		return misuse{err}
	}
	if req.Project, err = a.chooseProject(ctx, f.project); err != nil {
		return err
	}
	s, err := a.daemon.AddSchedule(ctx, req)
	return a.reportSchedule(ctx, s, err, a.sayWhen)
}

// ownZone names this terminal's time zone, since the daemon may have been started in another.
func ownZone() string {
	link, _ := os.Readlink("/etc/localtime")
	name := cmp.Or(strings.TrimPrefix(os.Getenv("TZ"), ":"), link)
	if _, city, found := strings.Cut(name, "zoneinfo/"); found {
		name = city
	}
	if _, err := time.LoadLocation(name); err != nil || name == "" {
		return time.Local.String()
	}
	return name
}

func (a *app) reportSchedule(ctx context.Context, s api.Schedule, err error, say func(context.Context, api.Schedule)) error {
	switch {
	case err != nil:
		return err
	case a.json:
		return a.out.JSON(s)
	}
	say(ctx, s)
	return nil
}

// sayWhen shows the next ticks, by which a mistaken expression is noticed.
func (a *app) sayWhen(ctx context.Context, s api.Schedule) {
	if s.Paused() {
		a.out.Say("%s is paused; `deputy schedule resume %s` starts it again.", s.Name, terminal.ShellQuote(s.Name))
		return
	}
	a.out.Say("%s runs on %s at %s, … (%s).", s.Name, s.ProjectName, terminal.Ticks(upcoming(s)...), s.TimeZone)
	if status, err := a.daemon.Status(ctx); err == nil && status.OnDemand {
		a.aside.Say("It needs the daemon. To have that start again after a reboot, run `deputy service`.")
	}
}

// upcoming returns the next three ticks, in the schedule's zone.
func upcoming(s api.Schedule) (ticks []time.Time) {
	times, err := schedule.ParseTimes(s.Cron, s.TimeZone)
	for at := s.Due; err == nil && !s.Paused() && len(ticks) < 3; at = times.After(at) {
		ticks = append(ticks, at.In(times.Zone))
	}
	return ticks
}

func (a *app) listSchedules(ctx context.Context) error {
	schedules, err := a.daemon.Schedules(ctx)
	switch {
	case err != nil:
		return err
	case a.json:
		return a.out.JSON(struct {
			Schedules []api.Schedule `json:"schedules"`
		}{append([]api.Schedule{}, schedules...)})
	case len(schedules) == 0:
		a.aside.Say("No schedules. Make one with `deputy schedule add NAME --cron \"0 3 * * *\" GOAL`.")
		return nil
	}
	var last []api.Tick
	for _, s := range schedules {
		last = append(last, s.Ticks[:min(len(s.Ticks), 1)]...)
	}
	a.out.Schedules(schedules, a.runsOf(ctx, last))
	return nil
}

// runsOf returns the first run of each tick, by id, less those that cannot be read.
func (a *app) runsOf(ctx context.Context, ticks []api.Tick) map[string]api.Run {
	runs := map[string]api.Run{}
	for _, tick := range ticks {
		if run, err := a.daemon.Poll(ctx, api.PollRequest{RunID: tick.RunIDs[0]}); err == nil {
			runs[run.RunID] = run
		}
	}
	return runs
}

func (a *app) scheduleNames(ctx context.Context) (names []string) {
	schedules, _ := client.Existing(a.served).Schedules(ctx)
	for _, s := range schedules {
		names = append(names, s.Name)
	}
	return names
}

// activeSchedules returns those that are not paused. It starts no daemon, and gives up on a frozen one.
func (a *app) activeSchedules(ctx context.Context) []api.Schedule {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	schedules, _ := client.Existing(a.served).Schedules(ctx) // it is only for advice
	return slices.DeleteFunc(schedules, api.Schedule.Paused)
}
