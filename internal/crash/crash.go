// Package crash marks the steps after which tests kill a process. It does
// nothing unless deputy is built with the tag crashtest, which calls Arm.
package crash

// A tag in this package would have all that import it compiled a second time.
var atPoint = func(string) {}

// Point marks the end of a step.
func Point(step string) { atPoint(step) }
