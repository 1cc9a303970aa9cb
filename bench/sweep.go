package main

import (
	"cmp"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"forge-lsp/internal/lspclient"
	"forge-lsp/internal/shapes"
)

type measured struct {
	name string
	took time.Duration
}

// slowest lists the worst few, or with -all every one.
func slowest(all []measured) string {
	slices.SortStableFunc(all, func(a, b measured) int { return cmp.Compare(b.took, a.took) })
	var parts []string
	for i, m := range all {
		if i < 2 || *everything {
			parts = append(parts, m.name+" "+rounded(m.took))
		}
	}
	return strings.Join(parts, ", ")
}

// sweep times every command and request once on a shape.
func sweep(shape shapes.Shape, root string) error {
	if err := shape.Write(root, shape.Size); err != nil {
		return err
	}
	check, err := timeCommand(1, *binary, "check", root)
	if err != nil {
		return err
	}
	var commands []measured
	for _, command := range shape.Commands() {
		result, err := timeIn(root, 1, *binary, command...)
		if err != nil {
			return err
		}
		commands = append(commands, measured{"`" + strings.Join(slices.DeleteFunc(command, func(word string) bool { return word == shape.Target }), " ") + "`", result.median})
	}
	requests, err := sweepServer(shape, root)
	row(fmt.Sprintf(shape.Title, shape.Size), "%s | %s | %s", check, slowest(commands), slowest(requests))
	return err
}

func sweepServer(shape shapes.Shape, root string) (all []measured, err error) {
	server, _ := launched(*binary, "serve")
	start := time.Now()
	client, err := lspclient.Start(server, root, nil)
	if err != nil {
		return nil, err
	}
	if _, err := client.Diagnostics("."); err != nil {
		return nil, err
	}
	time.Sleep(time.Since(start)) // it compares itself with the store
	err = client.AskEverything(shape.File, shape.Cursor, func(name string, ask func(answer *jsontext.Value) error) error {
		start := time.Now()
		err := ask(new(jsontext.Value))
		all = append(all, measured{name, time.Since(start)})
		return err
	})
	return all, errors.Join(err, client.Close())
}
