//go:build unix

package main

import (
	"os/signal"
	"syscall"
)

// A write past the limit on a file's size then fails with an error. In one of DuckDB's threads, it would kill the process.
func init() { signal.Ignore(syscall.SIGXFSZ) }
