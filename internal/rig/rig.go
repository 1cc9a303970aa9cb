//go:build unix

// Package rig gives tests the real programs that they run against.
package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// Program finds an installed program. Users may lack it, but CI must not.
func Program(t testing.TB, name string) string {
	t.Helper()
	// Debian keeps PostgreSQL's server programs off the PATH.
	candidates, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + name)
	if path, err := exec.LookPath(name); err == nil {
		candidates = append(candidates, path)
	}
	if len(candidates) == 0 {
		Unavailable(t, name+" is not installed")
	}
	return candidates[len(candidates)-1]
}

// Unavailable skips the test, or fails it in CI.
func Unavailable(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(why)
	}
	t.Skip(why)
}

// Postgres starts a scratch server that listens only on a socket of its own, and returns its connection string.
func Postgres(t testing.TB) string {
	t.Helper()
	initdb := Program(t, "initdb")
	folder, err := os.MkdirTemp("", "pg") // a test's own folder is too long for a socket
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	attributes := &syscall.SysProcAttr{}
	if os.Geteuid() == 0 { // which PostgreSQL refuses
		const nobody = 65534
		attributes.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		if err := os.Chown(folder, nobody, nobody); err != nil {
			t.Fatal(err)
		}
	}
	run := func(program string, arguments ...string) {
		command := exec.Command(filepath.Join(filepath.Dir(initdb), program), append(arguments, "-D", "data")...)
		command.Dir, command.SysProcAttr = folder, attributes
		if out, err := command.CombinedOutput(); err != nil {
			Unavailable(t, program+" failed: "+err.Error()+"\n"+string(out))
		}
	}
	run("initdb", "--no-sync", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--locale=C")
	run("pg_ctl", "start", "--wait", "--log=log", "-o", "-c listen_addresses= -c fsync=off -c port=5432 -k "+folder)
	t.Cleanup(func() { run("pg_ctl", "stop", "--mode=immediate") })
	return "host=" + folder + " port=5432 user=postgres dbname=postgres sslmode=disable"
}
