package localsock

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"github.com/Microsoft/go-winio"
	"golang.org/x/sys/windows"

	"github.com/hatchery/hatchery/internal/atomicfile"
)

// Name is the file in the directory that holds the pipe's name. That name is
// random, so that no other user can take it first.
const Name = "pipe"

// Listen returns a new named pipe for dir.
func Listen(dir string) (net.Listener, error) {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return nil, fmt.Errorf("cannot identify the user: %w", err)
	}
	pipe := `\\.\pipe\hatchery-` + rand.Text()
	listener, err := winio.ListenPipe(pipe, &winio.PipeConfig{
		SecurityDescriptor: fmt.Sprintf("D:P(A;;GA;;;%s)", user.User.Sid),
		InputBufferSize:    128 << 10,
		OutputBufferSize:   128 << 10,
	})
	if err != nil {
		return nil, err
	}
	if err := atomicfile.WriteFile(filepath.Join(dir, Name), []byte(pipe), 0o600); err != nil {
		_ = listener.Close()
		return nil, err
	}
	return listener, nil
}

// Dial connects to the listener of dir.
func Dial(ctx context.Context, dir string) (net.Conn, error) {
	pipe, err := os.ReadFile(filepath.Join(dir, Name))
	if err != nil {
		return nil, err
	}
	return winio.DialPipeContext(ctx, string(pipe))
}
