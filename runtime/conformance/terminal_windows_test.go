package conformance

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"
)

// shellRole makes the test's executable play the user's shell, which runs a
// command on its console and needs that back as it was.
const shellRole = "--shell"

// interruptFile, in the shell's directory, has it raise Ctrl-C's event without the key.
const interruptFile = "interrupt"

func init() {
	if len(os.Args) < 3 || os.Args[1] != shellRole {
		return
	}
	// A parent may have turned Ctrl-C off for all its descendants.
	_, _, _ = windows.NewLazySystemDLL("kernel32.dll").NewProc("SetConsoleCtrlHandler").Call(0, 0)
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	in, _ := os.OpenFile("CONIN$", os.O_RDWR, 0)
	out, _ := os.OpenFile("CONOUT$", os.O_RDWR, 0)
	modes := func() (m [2]uint32) {
		_, _ = windows.GetConsoleMode(windows.Handle(in.Fd()), &m[0]), windows.GetConsoleMode(windows.Handle(out.Fd()), &m[1])
		return m
	}
	go func() {
		for os.Remove(interruptFile) != nil {
			time.Sleep(100 * time.Millisecond)
		}
		_ = windows.GenerateConsoleCtrlEvent(windows.CTRL_C_EVENT, 0)
	}()
	before, cmd := modes(), exec.Command(os.Args[2], os.Args[3:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = in, out, out
	if err := cmd.Run(); cmd.ProcessState == nil || modes() != before {
		fmt.Fprintf(out, "%v; the console's modes went from %x to %x", err, before, modes())
		os.Exit(99)
	}
	os.Exit(cmd.ProcessState.ExitCode())
}

// A pseudoConsole runs a program as Windows Terminal does.
type pseudoConsole struct {
	handle windows.Handle
	keys   *os.File
	exited chan *os.ProcessState
	close  func()
}

func startInConsole(t *testing.T, cmd *exec.Cmd, size windows.Coord) pseudoConsole {
	t.Helper()
	input, keys, err := os.Pipe()
	check(t, err)
	screen, output, err := os.Pipe()
	check(t, err)
	c := pseudoConsole{keys: keys, exited: make(chan *os.ProcessState, 1)}
	check(t, windows.CreatePseudoConsole(size, windows.Handle(input.Fd()), windows.Handle(output.Fd()), 0, &c.handle))
	_, _ = input.Close(), output.Close()
	shown := make(chan []byte, 1)
	go func() {
		defer screen.Close()
		text, _ := io.ReadAll(screen)
		shown <- text
	}()
	c.close = sync.OnceFunc(func() {
		_ = keys.Close()
		windows.ClosePseudoConsole(c.handle)
	})
	t.Cleanup(func() {
		if c.close(); t.Failed() {
			t.Logf("the console showed %q", <-shown)
		}
	})

	attributes := must(windows.NewProcThreadAttributeList(1))(t)
	defer attributes.Delete()
	// This attribute's value is the handle itself, not its address.
	check(t, attributes.Update(windows.PROC_THREAD_ATTRIBUTE_PSEUDOCONSOLE, *(*unsafe.Pointer)(unsafe.Pointer(&c.handle)), unsafe.Sizeof(c.handle)))
	startup := windows.StartupInfoEx{ProcThreadAttributeList: attributes.List()}
	startup.Cb = uint32(unsafe.Sizeof(startup))
	line := windows.ComposeCommandLine(append([]string{must(os.Executable())(t), shellRole}, cmd.Args...))
	environment := utf16.Encode([]rune(strings.Join(cmd.Environ(), "\x00") + "\x00\x00"))
	var started windows.ProcessInformation
	check(t, windows.CreateProcess(nil, windows.StringToUTF16Ptr(line), nil, nil, false,
		windows.EXTENDED_STARTUPINFO_PRESENT|windows.CREATE_UNICODE_ENVIRONMENT, &environment[0], windows.StringToUTF16Ptr(cmd.Dir), &startup.StartupInfo, &started))
	process := must(os.FindProcess(int(started.ProcessId)))(t)
	context.AfterFunc(bounded(t), func() { _ = process.Kill() })
	go func() {
		state, _ := process.Wait()
		c.exited <- state
	}()
	_, _ = windows.Close(started.Thread), windows.Close(started.Process)
	return c
}

func (c pseudoConsole) press(t *testing.T, keys string) { must(c.keys.WriteString(keys))(t) }

func (c pseudoConsole) status() int { return (<-c.exited).ExitCode() }

// The guest reports through files, as a console redraws what it is sent.
func TestCommandsOnAWindowsConsole(t *testing.T) {
	s := shared(t)
	start := func(t *testing.T, flag, text string) (console pseudoConsole, report func(name string) string) {
		onHost, inGuest := s.subdir(t)
		console = startInConsole(t, s.command(t, "exec", "box", flag, "--workdir", inGuest, "--", "bash", "-c", text), windows.Coord{X: 90, Y: 25})
		return console, func(name string) string {
			path := filepath.Join(onHost, name)
			eventually(t, "the guest has written "+name, func() bool {
				return len(console.exited) > 0 || exists(path) && strings.HasSuffix(readFile(t, path), "\n")
			})
			return strings.TrimSuffix(readFile(t, path), "\n")
		}
	}
	const withTerminal, without = "--no-tty=false", "--no-tty"
	const awaitInterrupt = `trap 'exit 2' INT; echo >ready; while :; do sleep 0.2; done`

	t.Run("resize", func(t *testing.T) {
		console, report := start(t, withTerminal, `stty size >first; while [ "$(stty size)" = "$(cat first)" ]; do sleep 0.2; done; stty size >second`)
		report("first")
		check(t, windows.ResizePseudoConsole(console.handle, windows.Coord{X: 120, Y: 50}))
		equal(t, "the second size", report("second"), "50 120")
	})
	t.Run("raw keys", func(t *testing.T) {
		console, report := start(t, withTerminal, `stty raw -echo; stty size >size; head -c 9 >keys; echo >>keys; exit 6`)
		equal(t, "the size", report("size"), "25 90")
		console.press(t, "aé\x1aж\x04z\r")
		equal(t, "the keys", report("keys"), "aé\x1aж\x04z\r")
		equal(t, "the status", console.status(), 6)
	})
	t.Run("Ctrl-C as an event", func(t *testing.T) {
		console, report := start(t, without, awaitInterrupt)
		report("ready")
		writeFile(t, filepath.Join(s.base, interruptFile), "")
		equal(t, "the status", console.status(), 2)
	})
	for name, flag := range map[string]string{"Ctrl-C raw": withTerminal, "Ctrl-C cooked": without} {
		t.Run(name, func(t *testing.T) {
			console, report := start(t, flag, awaitInterrupt)
			report("ready")
			console.press(t, "\x03")
			equal(t, "the status", console.status(), 2)
		})
	}
}

func TestAGuestOutlivesItsConsole(t *testing.T) {
	p := newProject(t, offline)
	console := startInConsole(t, p.command(t, "boot"), windows.Coord{X: 80, Y: 24})
	equal(t, "the status", console.status(), 0)
	console.close()
	equal(t, "the answer", p.cli(t, "exec", "box", "--", "sh", "-c", "sleep 2; echo alive").succeeded(t), "alive")
}
