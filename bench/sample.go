//go:build linux

package main

import (
	"math/rand/v2"
	"slices"
	"time"
)

const (
	warmUps = 2
	// rest lets the previous contender's processes exit and its writes end.
	rest = 20 * time.Millisecond
)

// series is the samples of one contender.
type series struct {
	take    func() time.Duration
	samples []time.Duration
}

func of(take func() time.Duration) *series { return &series{take: take} }

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

func timing(work func()) func() time.Duration { return func() time.Duration { return timed(work) } }

// interleave takes turns in a random order, so that a busy moment of the machine falls on all alike.
func interleave(rounds int, all ...*series) {
	for round := -warmUps; round < rounds; round++ {
		for _, i := range rand.Perm(len(all)) {
			time.Sleep(rest)
			if took := all[i].take(); round >= 0 {
				all[i].samples = append(all[i].samples, took)
			}
		}
	}
}

// ms is the median in milliseconds.
func (s *series) ms() float64 { return s.percentile(50) }

func (s *series) percentile(p int) float64 {
	slices.Sort(s.samples)
	return s.samples[len(s.samples)*p/100].Seconds() * 1000
}
