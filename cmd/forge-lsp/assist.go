package main

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"forge-lsp/assist"
	"forge-lsp/store"
)

func assistCommand() *cobra.Command {
	return storeGroup("assist", "Ask a model about SQL that cannot be proved",
		storeGroup("profile", "Say which models may be asked", addProfileCommand(), listProfilesCommand(), removeProfileCommand()),
		questionCommand("preview", "Show exactly what ask would send, and send nothing", preview),
		questionCommand("ask", "Send some lines to a model, and check its reply", askModel),
		recordsCommand(), showRecordCommand(), mergeCommand(), unmergeCommand(),
	)
}

// assistReport makes a command whose arguments are so many of its own, and then [DIR].
func assistReport(use, short string, own int, run func(context.Context, *output, assist.Assistant, []string) error) *cobra.Command {
	return storeReport(use+" [DIR]", short, cobra.RangeArgs(own, own+1), func(ctx context.Context, out *output, opened *store.Store, arguments []string) error {
		root, err := rootOf(arguments[own:])
		if err != nil {
			return err
		}
		return run(ctx, out, assist.Assistant{Store: opened, Root: root}, arguments)
	})
}

// parsePlace reads FILE:LINE or FILE:START-END. End is 0 for the former.
func parsePlace(place string) (file string, lines assist.Lines, err error) {
	colon := strings.LastIndexByte(place, ':')
	start, end, isRange := strings.Cut(place[colon+1:], "-")
	if lines.Start, err = strconv.Atoi(start); err == nil && isRange {
		lines.End, err = strconv.Atoi(end)
	}
	if err != nil || colon < 1 || lines.Start < 1 || isRange && lines.End < lines.Start {
		return "", lines, fmt.Errorf("%q names no lines; write FILE:LINE for the statement there, or FILE:START-END", place)
	}
	return place[:colon], lines, nil
}

func questionCommand(name, short string, run func(context.Context, *output, assist.Assistant, *assist.Request) error) *cobra.Command {
	var (
		question assist.Question
		task     string
	)
	command := assistReport(name+" FILE:LINE[-LINE]", short, 1, func(ctx context.Context, out *output, a assist.Assistant, arguments []string) (err error) {
		if question.Task, err = assist.TaskCalled(task); err != nil {
			return err
		}
		if question.Path, question.Lines, err = parsePlace(arguments[0]); err != nil {
			return err
		}
		w, err := loadSettled(ctx, arguments[1:])
		if err != nil {
			return err
		}
		question.Path = cmp.Or(w.fileNamed(question.Path), question.Path)
		request, err := a.Prepare(ctx, w.Snapshot, question)
		if err != nil {
			return err
		}
		return run(ctx, out, a, request)
	})
	var tasks []string
	for _, task := range assist.Tasks {
		tasks = append(tasks, task.Name)
	}
	command.Flags().StringVar(&task, "task", tasks[0], "one of: "+strings.Join(tasks, ", "))
	command.Flags().StringVar(&question.Profile, "profile", "", "the profile, if there are several")
	return command
}

type previewJSON struct {
	URL         string         `json:"url"`
	KeyVariable string         `json:"key_env,omitzero"`
	Body        jsontext.Value `json:"body"`
	Refusal     string         `json:"refusal,omitzero"`
}

func preview(ctx context.Context, out *output, _ assist.Assistant, request *assist.Request) error {
	address, body, err := request.To.Preview(ctx, request.Message)
	if err != nil {
		return err
	}
	result := previewJSON{URL: address, KeyVariable: request.To.KeyVariable, Body: body}
	if refusal := request.Refusal(); refusal != nil {
		result.Refusal = refusal.Error()
	}
	var rest map[string]any
	if err := json.Unmarshal(body, &rest); err != nil {
		return err
	}
	delete(rest, "messages")
	return out.either(result, func() {
		if out.line("POST %s", address); result.KeyVariable != "" {
			out.line("Authorization: Bearer $%s", result.KeyVariable)
		}
		_ = out.json(rest) // the writer keeps its error
		printText(out, "system", request.Message.System)
		printText(out, "user", request.Message.User)
		if result.Refusal != "" {
			out.line("")
			out.line("ask would refuse: %s", result.Refusal)
		}
	})
}

func askModel(ctx context.Context, out *output, a assist.Assistant, request *assist.Request) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	record, err := a.Ask(ctx, request)
	if err != nil {
		return err
	}
	switch record.Outcome {
	case store.Failed:
		return errors.New(record.Problems[0])
	case store.Quarantined:
		err = errFindings
	}
	record.Sent, record.Reply = "", ""
	return cmp.Or(out.either(record, func() {
		if printRecord(out, record); request.Task.Merges && len(assist.Items(record)) > 0 {
			out.line("nothing has changed yet; to merge: forge-lsp assist merge %.8s", record.ID)
		}
	}), err)
}

// withClaims adds the merged claims. The store is not opened for that.
func (w workspace) withClaims() (workspace, error) {
	if opened, err := openStore(); err == nil {
		assistance, err := opened.Assistance(w.root)
		if err != nil {
			return w, err // without them a deletion might look safe
		}
		w.Snapshot = w.WithClaims(assistance.Claims)
	}
	return w, nil
}
