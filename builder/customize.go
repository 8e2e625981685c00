package builder

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"strconv"
	"strings"

	"github.com/hatchery/hatchery/builder/internal/scripts"
	"github.com/hatchery/hatchery/builder/tree"
	"github.com/hatchery/hatchery/internal/hint"
	"github.com/hatchery/hatchery/internal/progress"
	"github.com/hatchery/hatchery/recipes"
)

// customize writes a layer's files, and then runs its commands.
func customize(ctx context.Context, session scripts.Session, layer Layer) error {
	recipe := layer.Recipe
	if len(recipe.Files)+len(recipe.Run) == 0 {
		return nil
	}
	step := progress.Start(ctx, "Applying the recipe "+recipe.Name, int64(len(recipe.Files)+len(recipe.Run)))
	defer step.Done()
	for _, file := range recipe.Files {
		n, err := fileNode(session, file)
		if err == nil {
			n.ModTime = layer.Epoch
			err = session.Add(maps.All(map[string]*tree.Node{file.Path: n}))
		}
		if err != nil {
			return fmt.Errorf("cannot add the files of the recipe %q: %w", recipe.Name, err)
		}
		step.Add(1)
	}
	for i, script := range recipe.Run {
		if err := session.Run(scripts.Shell(script)); err != nil {
			first, _, _ := strings.Cut(strings.TrimSpace(script), "\n")
			return fmt.Errorf("cannot run command %d of the recipe %q, %q: %w", i+1, recipe.Name, first, err)
		}
		step.Add(1)
	}
	return nil
}

func fileNode(session scripts.Session, file recipes.File) (n *tree.Node, err error) {
	n = &tree.Node{Mode: (&tar.Header{Mode: int64(file.Mode)}).FileInfo().Mode(), Content: tree.Bytes(file.Content), Target: file.Link}
	if file.Link != "" {
		n.Mode |= fs.ModeSymlink
	}
	if n.UID, err = lookUp(session, "passwd", file.User); err == nil {
		n.GID, err = lookUp(session, "group", file.Group)
	}
	if err != nil {
		return nil, fmt.Errorf("the owner of %q: %w", file.Path, err)
	}
	return n, nil
}

// lookUp returns the number of an account in the session's passwd or group database.
func lookUp(session scripts.Session, database, name string) (uint32, error) {
	number := name
	if _, err := strconv.Atoi(name); err != nil {
		err := session.Run(scripts.Command{Args: []string{"/usr/bin/getent", database, name}, Line: func(line string) {
			if fields := strings.Split(line, ":"); len(fields) > 2 {
				number = fields[2]
			}
		}})
		if _, failed := errors.AsType[*scripts.ExitError](err); failed {
			return 0, hint.Wrap(fmt.Errorf("the image's /etc/%s has no %q", database, name),
				"files are written before the commands run: give the owner as a number, or chown the file in a command")
		} else if err != nil {
			return 0, err
		}
	}
	id, err := strconv.ParseUint(number, 10, 32)
	return uint32(id), err
}
