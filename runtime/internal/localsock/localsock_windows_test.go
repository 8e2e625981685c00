package localsock

import (
	"context"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/Microsoft/go-winio"
	"golang.org/x/sys/windows"
)

func greetAll(t *testing.T, listener net.Listener) {
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = io.WriteString(conn, "hello")
			t.Cleanup(func() { conn.Close() })
		}
	}()
}

func TestThePipeIsForThisUserOnly(t *testing.T) {
	dir := t.TempDir()
	listener, err := Listen(dir)
	if err != nil {
		t.Fatal(err)
	}
	greetAll(t, listener)
	conn, err := Dial(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	if _, err := io.ReadFull(conn, make([]byte, 5)); err != nil {
		t.Errorf("the first client was not served: %v", err)
	}
	descriptor, err := windows.GetSecurityInfo(windows.Handle(conn.(interface{ Fd() uintptr }).Fd()), windows.SE_KERNEL_OBJECT,
		windows.OWNER_SECURITY_INFORMATION|windows.DACL_SECURITY_INFORMATION)
	if err != nil {
		t.Fatal(err)
	}
	owner, list, _ := strings.Cut(strings.TrimPrefix(descriptor.String(), "O:"), "D:")
	owner, _, _ = strings.Cut(owner, "G:")
	if strings.Count(list, "(") != 1 || !strings.HasSuffix(list, ";;;"+owner+")") {
		t.Errorf("the pipe's descriptor is %s", descriptor)
	}
}

func TestAPipeOfAnotherOwnerIsRefused(t *testing.T) {
	dir, pipe := t.TempDir(), `\\.\pipe\hatchery-test-of-another-owner`
	listener, err := winio.ListenPipe(pipe, &winio.PipeConfig{SecurityDescriptor: "O:BAD:(A;;GA;;;BA)"})
	if err != nil {
		t.Skipf("only an administrator can give a pipe another owner: %v", err)
	}
	greetAll(t, listener)
	if err := os.WriteFile(filepath.Join(dir, Name), []byte(pipe), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if _, err := Dial(ctx, dir); err == nil || !strings.Contains(err.Error(), "belongs to S-1-5-32-544") {
		t.Errorf("got %v", err)
	}
}
