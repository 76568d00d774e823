// Package relay is the parent of a command inside a Linux sandbox. It reports how
// the command ended: bubblewrap would turn a signal into an exit code, and dies of
// the signal that asks the command to stop.
//
// The relay is deputy's own binary, and importing this package makes it so. It takes
// over in init, ahead of the libraries whose start costs every command milliseconds
// and megabytes. Go initialises a package as soon as its imports are, so import little.
package relay
