package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// patience is how long any one process may take.
const patience = time.Minute

type timing struct {
	median time.Duration
	peakMB int64
	output []byte
}

func (t timing) String() string { return fmt.Sprintf("%s, %d MB", rounded(t.median), t.peakMB) }

func rounded(d time.Duration) string {
	if d >= time.Second {
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
	return fmt.Sprintf("%.3g ms", d.Seconds()*1000)
}

func percentile(durations []time.Duration, percent int) time.Duration {
	slices.Sort(durations)
	return durations[len(durations)*percent/100]
}

// A process starts with its parent's peak memory as its own. So a fresh copy of this program launches what is measured.
const launchWord = "launch"

// launch ends its standard error with a line of figures.
func launch(program string, arguments []string) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	command := exec.CommandContext(ctx, program, arguments...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	start := time.Now()
	if err := command.Run(); command.ProcessState == nil {
		fmt.Fprintln(os.Stderr, err)
		return
	}
	fmt.Fprintf(os.Stderr, "\n%d %d %d", command.ProcessState.ExitCode(), time.Since(start), peakMB(command.ProcessState))
}

// launched returns a command, and a function that gives its figures once it has ended. An exit status of 1 only reports findings.
func launched(program string, arguments ...string) (*exec.Cmd, func() (timing, error)) {
	self, _ := os.Executable() // without one the command fails
	command, said := exec.Command(self, slices.Concat([]string{launchWord, program}, arguments)...), new(strings.Builder)
	command.Stderr = said
	return command, func() (result timing, err error) {
		status, last := 0, strings.LastIndexByte(said.String(), '\n')+1
		if _, err := fmt.Sscan(said.String()[last:], &status, &result.median, &result.peakMB); err != nil || status != 0 && (status != 1 || program != *binary) {
			return result, fmt.Errorf("%s %s failed with status %d: %.2000s", program, arguments[0], status, said.String()[:last])
		}
		return result, nil
	}
}

// timeCommand times whole processes.
func timeCommand(runs int, program string, arguments ...string) (timing, error) {
	return timeIn("", runs, program, arguments...)
}

func timeIn(folder string, runs int, program string, arguments ...string) (result timing, err error) {
	var durations []time.Duration
	for range runs {
		command, figures := launched(program, arguments...)
		command.Dir = folder
		if result.output, err = command.Output(); err != nil {
			return result, err
		}
		one, err := figures()
		if err != nil {
			return result, err
		}
		durations, result.peakMB = append(durations, one.median), max(result.peakMB, one.peakMB)
	}
	result.median = percentile(durations, 50)
	return result, nil
}
