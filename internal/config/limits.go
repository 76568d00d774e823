package config

import (
	"errors"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"github.com/deputy/deputy/internal/api"
	"github.com/deputy/deputy/internal/text"
)

// minLogSize leaves each part of a capped log room for a page.
const minLogSize = 64 << 10

// Limits are the settings that keep an unattended machine from filling up or getting stuck.
type Limits struct {
	Reaper          Schedule `yaml:"reaper"`
	Keep            Duration `yaml:"keep"`
	KeepSettled     Duration `yaml:"keep_settled"`
	IdleTimeout     Duration `yaml:"idle_timeout"`
	FrozenTimeout   Duration `yaml:"frozen_timeout"`
	AnswerTimeout   Duration `yaml:"answer_timeout"`
	ApprovalTimeout Duration `yaml:"approval_timeout"`
	ExternalTimeout Duration `yaml:"external_timeout"`

	MaxQueue        int  `yaml:"max_queue"`
	MaxRequestSize  Size `yaml:"max_request_size"`
	MaxRequestRate  int  `yaml:"max_request_rate"` // a second, for each client
	MaxWaitingPolls int  `yaml:"max_waiting_polls"`
	MaxLogSize      Size `yaml:"max_log_size"`
	MaxSnapshotSize Size `yaml:"max_snapshot_size"`
	MaxCacheSize    Size `yaml:"max_cache_size"` // for each project
	MinFreeDisk     Size `yaml:"min_free_disk"`
}

func defaultLimits() Limits {
	return Limits{
		Reaper: "@every 1m", Keep: Duration(14 * 24 * time.Hour), KeepSettled: Duration(15 * time.Minute),
		IdleTimeout: Duration(30 * time.Minute), FrozenTimeout: Duration(2 * time.Minute),
		AnswerTimeout: Duration(24 * time.Hour), ApprovalTimeout: Duration(30 * time.Minute), ExternalTimeout: Duration(6 * time.Hour),
		MaxQueue: 2000, MaxRequestSize: 8 << 20, MaxRequestRate: 200, MaxWaitingPolls: 2000,
		MaxLogSize: 100 << 20, MaxSnapshotSize: 5 << 30, MaxCacheSize: 5 << 30, MinFreeDisk: 500 << 20,
	}
}

func (c *Config) validLimits() error {
	for _, count := range []struct {
		key   string
		value int
	}{{"max_parallel", c.MaxParallel}, {"max_rounds_limit", c.MaxRoundsLimit}, {"max_queue", c.MaxQueue}, {"max_request_rate", c.MaxRequestRate}, {"max_waiting_polls", c.MaxWaitingPolls}} {
		if count.value < 1 {
			return c.ErrorAt([]string{count.key}, "%s is %d; write 1 or more", count.key, count.value)
		}
	}
	if c.MaxRounds == defaultMaxRounds {
		c.MaxRounds = min(c.MaxRounds, c.MaxRoundsLimit)
	}
	switch {
	case c.MaxRounds < 1 || c.MaxRounds > c.MaxRoundsLimit:
		return c.ErrorAt([]string{"max_rounds"}, "max_rounds is %d; write 1 to %d, or raise max_rounds_limit", c.MaxRounds, c.MaxRoundsLimit)
	case c.MaxRequestSize < 4<<10 || c.MaxRequestSize > api.MaxRequest:
		return c.ErrorAt([]string{"max_request_size"}, "max_request_size is %s; write 4KB to %s", text.Size(int64(c.MaxRequestSize)), text.Size(api.MaxRequest))
	case c.MaxLogSize < minLogSize:
		return c.ErrorAt([]string{"max_log_size"}, "max_log_size is %s; write 64KB or more", text.Size(int64(c.MaxLogSize)))
	}
	return nil
}

// Schedule is a cron expression.
type Schedule string

// UnmarshalText takes an expression that names some time to come.
func (s *Schedule) UnmarshalText(raw []byte) error {
	*s = Schedule(strings.Join(strings.Fields(string(raw)), " "))
	_, err := s.Parse()
	return err
}

// Parse returns the times that the expression names.
func (s Schedule) Parse() (cron.Schedule, error) {
	const fix = `write five cron fields like "*/5 * * * *", or "@every 1m", in quotes`
	if strings.Contains(string(s), "=") && !strings.Contains(string(s), " ") { // the parser panics on a time zone alone
		return nil, errors.New(fix)
	}
	if every, ok := strings.CutPrefix(string(s), "@every "); ok { // cron knows no days, and takes 0 or less for a second
		var interval Duration
		if interval.UnmarshalText([]byte(every)) != nil || time.Duration(interval) < time.Second {
			return nil, errors.New(`@every takes a second or more, with its unit, like "@every 30m", "@every 6h" or "@every 30d"`)
		}
		return cron.Every(time.Duration(interval)), nil
	}
	schedule, err := cron.ParseStandard(string(s))
	if err != nil {
		return nil, errors.New(text.Line(err.Error(), 200) + "; " + fix)
	}
	if schedule.Next(time.Now()).IsZero() {
		return nil, errors.New("that day never comes; " + fix)
	}
	return schedule, nil
}
