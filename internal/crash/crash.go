//go:build !crashtest

// Package crash marks the steps after which tests kill a process. It does
// nothing unless deputy is built with the tag crashtest.
package crash

// Point marks the end of a step.
func Point(string) {}
