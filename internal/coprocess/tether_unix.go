//go:build unix

package coprocess

import (
	"os/exec"
	"syscall"
)

// startTethered starts a command in a process group of its own. The group's leader is a shell
// that kills it when a pipe from us closes, and so also when we are killed ourselves.
func startTethered(command *exec.Cmd) (killAll func(), err error) {
	guard := exec.Command("/bin/sh", "-c", "read _; kill -s KILL 0")
	guard.Dir, guard.Env, guard.SysProcAttr = "/", []string{}, &syscall.SysProcAttr{Setpgid: true}
	tether, err := guard.StdinPipe()
	if err == nil {
		err = guard.Start()
	}
	if err != nil {
		return nil, err
	}
	killAll = func() {
		_ = syscall.Kill(-guard.Process.Pid, syscall.SIGKILL)
		_, _ = tether.Close(), guard.Wait()
	}
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: guard.Process.Pid}
	if err = command.Start(); err != nil {
		killAll()
	}
	return killAll, err
}
