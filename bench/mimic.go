package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func timeMIMIC(scratch string) error {
	ten, tenth, large := filepath.Join(scratch, "ten"), filepath.Join(scratch, "tenth"), filepath.Join(scratch, "large")
	if err := errors.Join(copyMIMIC(ten, 1), copyMIMIC(tenth, *copies/10), copyMIMIC(large, *copies)); err != nil {
		return err
	}
	files, _ := filepath.Glob(filepath.Join(ten, "*", "*.sql"))
	for _, file := range slices.DeleteFunc(files, func(file string) bool { return filepath.Base(file) == "create.sql" })[9:] {
		if err := os.Remove(file); err != nil {
			return err
		}
	}
	name := fmt.Sprintf("MIMIC×%d", *copies)
	type measure struct {
		title     string
		runs      int
		arguments []string
	}
	timeAll := func(measures ...measure) error {
		for _, m := range measures {
			result, err := timeCommand(m.runs, *binary, m.arguments...)
			if err != nil {
				return err
			}
			row(m.title, "%s", result)
		}
		return nil
	}
	return errors.Join(
		timeAll(
			measure{"`check` of ten files", 9, []string{"check", ten}},
			measure{fmt.Sprintf("cold `check` of MIMIC×%d", *copies/10), 5, []string{"check", tenth}},
			measure{"cold `check` of " + name, 5, []string{"check", large}},
			measure{"cold `export` of " + name, 3, []string{"export", large}}),
		timeStart(name, large, filepath.Join(scratch, "unused-home")),
		timeAll(
			measure{"first `index` of " + name, 1, []string{"index", large}},
			measure{"`check` of " + name + " with a warm `parse_cache`", 5, []string{"check", large}}),
		timeResave(name, large), timeEditor(name, large), timeCompletion(large), timeLongSession(name, large))
}

func timeResave(name, root string) error {
	file := filepath.Join(root, "copy0", "sofa.sql")
	data, err := os.ReadFile(file)
	if err == nil {
		err = os.WriteFile(file, append(data, "\n-- edited\n"...), 0o600)
	}
	if err != nil {
		return err
	}
	result, err := timeCommand(1, *binary, "index", root)
	if err == nil {
		row("`index` of "+name+" after an edit to one file", "%s", result)
	}
	return err
}

// copyMIMIC writes create.sql and the concept scripts some number of times, each copy with schemas of its own.
func copyMIMIC(to string, count int) error {
	sources, _ := filepath.Glob(filepath.Join(*mimic, "concepts_postgres", "*", "*.sql"))
	for _, source := range append(sources, filepath.Join(*mimic, "buildmimic", "postgres", "create.sql")) {
		data, err := os.ReadFile(source)
		if err != nil {
			return err
		}
		for n := range count {
			folder := filepath.Join(to, fmt.Sprint("copy", n))
			text := strings.ReplaceAll(string(data), "mimiciv_", fmt.Sprintf("m%d_", n))
			if err := errors.Join(os.MkdirAll(folder, 0o700), os.WriteFile(filepath.Join(folder, filepath.Base(source)), []byte(text), 0o600)); err != nil {
				return err
			}
		}
	}
	return nil
}
