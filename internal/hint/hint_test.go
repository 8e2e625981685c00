package hint

import (
	"errors"
	"fmt"
	"io"
	"testing"
)

func TestRemedySurvivesWrapping(t *testing.T) {
	err := fmt.Errorf("cannot read: %w", Wrap(io.EOF, "run %q", "again"))
	if got, want := Of(err), `run "again"`; got != want {
		t.Errorf("Of = %q, want %q", got, want)
	}
	if !errors.Is(err, io.EOF) || err.Error() != "cannot read: EOF" {
		t.Errorf("the hint changed the error: %v", err)
	}
	if Of(io.EOF) != "" || Wrap(nil, "unused") != nil {
		t.Error("a hint appeared from nowhere")
	}
}
