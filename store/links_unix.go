//go:build unix

package store

import "golang.org/x/sys/unix"

func singlyLinked(name string) bool {
	var info unix.Stat_t
	return unix.Lstat(name, &info) == nil && info.Nlink == 1
}
