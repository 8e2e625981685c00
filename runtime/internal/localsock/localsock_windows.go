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
	"github.com/hatchery/hatchery/internal/inuse"
)

// Name is the file in the directory that holds the pipe's name. That name is
// random, so that no other user can take it first.
const Name = "pipe"

// Listen returns a new named pipe for dir. It refuses clients on other machines.
func Listen(dir string) (net.Listener, error) {
	user, err := currentUser()
	if err != nil {
		return nil, err
	}
	pipe := `\\.\pipe\hatchery-` + rand.Text()
	listener, err := winio.ListenPipe(pipe, &winio.PipeConfig{
		SecurityDescriptor: fmt.Sprintf("O:%sD:P(A;;GA;;;%[1]s)", user),
		InputBufferSize:    128 << 10,
		OutputBufferSize:   128 << 10,
	})
	if err != nil {
		return nil, err
	}
	// The listener holds the name with an instance that never accepts. Windows
	// finds that one busy; Wine hands it to the first client, so be that client.
	if first, err := os.OpenFile(pipe, os.O_RDWR, 0); err == nil {
		_ = first.Close()
	}
	if err := atomicfile.WriteFile(filepath.Join(dir, Name), []byte(pipe), 0o600); err != nil {
		_ = listener.Close()
		return nil, err
	}
	return listener, nil
}

// Dial connects to the listener of dir.
func Dial(ctx context.Context, dir string) (net.Conn, error) {
	pipe, err := inuse.ReadFile(filepath.Join(dir, Name))
	if err != nil {
		return nil, err
	}
	conn, err := winio.DialPipeContext(ctx, string(pipe))
	if err != nil {
		return nil, err
	}
	// Anybody can list pipes, and take the name of one whose listener has died.
	if err := checkOwner(windows.Handle(conn.(interface{ Fd() uintptr }).Fd())); err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("cannot trust %s: %w", pipe, err)
	}
	return conn, nil
}

func checkOwner(pipe windows.Handle) error {
	user, err := currentUser()
	if err != nil {
		return err
	}
	descriptor, err := windows.GetSecurityInfo(pipe, windows.SE_KERNEL_OBJECT, windows.OWNER_SECURITY_INFORMATION)
	if err != nil {
		return err
	}
	owner, _, err := descriptor.Owner()
	if err == nil && (owner == nil || !owner.Equals(user)) {
		return fmt.Errorf("it belongs to %v, not to this user", owner)
	}
	return err
}

func currentUser() (*windows.SID, error) {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return nil, fmt.Errorf("cannot identify the user: %w", err)
	}
	return user.User.Sid, nil
}
