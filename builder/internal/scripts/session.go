//go:build linux && amd64

package scripts

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/hatchery/hatchery/builder/tree"
	"github.com/hatchery/hatchery/internal/hint"
)

// keptLines is how much of a program's output an [ExitError] has.
const keptLines = 60

// A session is the caller's end of a helper process.
type session struct {
	ctx      context.Context
	dir      *workDir
	helper   *exec.Cmd
	pipes    []*os.File // by the helper's descriptors
	requests *bufio.Writer
	encoder  *gob.Encoder
	replies  *gob.Decoder
}

func (s *session) Add(files iter.Seq2[string, *tree.Node]) error {
	return s.do(request{Add: true}, func() error { return writeNodes(s.requests, files) }, nil)
}

func (s *session) Run(c Command) error { return s.do(request{Run: c.Args}, nil, c.Line) }

func (s *session) Sweep(patterns ...string) error { return s.do(request{Sweep: patterns}, nil, nil) }

func (s *session) Export(w io.Writer) error {
	return s.do(request{Export: true}, func() error {
		if err := s.requests.Flush(); err != nil {
			return err
		}
		_, err := bufio.NewReaderSize(struct{ io.Reader }{s.pipes[exportFD]}, streamBuffer/4).WriteTo(struct{ io.Writer }{w})
		return err
	}, nil)
}

// do sends a request, lets stream move its data, and waits for its end.
func (s *session) do(r request, stream func() error, line func(string)) error {
	err := s.encoder.Encode(r)
	if err == nil && stream != nil {
		err = stream()
	}
	if err == nil {
		err = s.requests.Flush()
	}
	if err == nil || errors.Is(err, syscall.EPIPE) { // then the helper has said why it left
		err = s.await(line)
	}
	if err != nil && s.ctx.Err() != nil {
		return s.ctx.Err()
	}
	return err
}

func (s *session) await(line func(string)) error {
	var output []string
	for {
		var r reply
		switch err := s.replies.Decode(&r); {
		case err != nil:
			_ = s.helper.Process.Kill()
			lastWords, _ := io.ReadAll(io.LimitReader(s.pipes[2], 8<<10))
			return fmt.Errorf("the process that runs the scripts has ended: %w\n%s", s.helper.Wait(), lastWords)
		case r.Failure != nil:
			return s.explainFullDisk(r.Failure, r.Failure.Errno == syscall.ENOSPC || r.Failure.Errno == syscall.EDQUOT)
		case r.Exit != "":
			return s.explainFullDisk(&ExitError{r.Exit, output}, slices.ContainsFunc(output, func(line string) bool {
				return strings.Contains(line, "No space left on device")
			}))
		case r.Done:
			return nil
		}
		if output = append(output, r.Line); len(output) > keptLines {
			output = output[1:]
		}
		if line != nil {
			line(r.Line)
		}
	}
}

func (s *session) explainFullDisk(err error, full bool) error {
	if !full {
		return err
	}
	return hint.Wrap(err, "free some space for %s, or name another directory with --work", s.dir.parent())
}

func (s *session) Close() error {
	if s.helper != nil {
		// The wait ends only when the namespace has no process left.
		_ = s.helper.Process.Kill()
		_ = s.helper.Wait()
	}
	closeAll(s.pipes)
	return s.dir.remove()
}
