package coprocess

import (
	"errors"
	"os/exec"
	"unsafe"

	"golang.org/x/sys/windows"
)

// startTethered starts a command in a job that ends when its handle closes, and so also when we are killed ourselves.
func startTethered(command *exec.Cmd) (killAll func(), err error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	killAll = func() { _ = windows.CloseHandle(job) }
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err == nil {
		err = command.Start()
	}
	if err == nil {
		var assigning error
		err = command.Process.WithHandle(func(process uintptr) { assigning = windows.AssignProcessToJobObject(job, windows.Handle(process)) })
		if err = errors.Join(err, assigning); err != nil {
			_, _ = command.Process.Kill(), command.Wait()
		}
	}
	if err != nil {
		killAll()
	}
	return killAll, err
}
