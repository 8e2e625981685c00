package conformance

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/internal/testenv"
)

func shareNames(t *testing.T, c shareCase) {
	const fromHost, fromGuest = "größe ж 日本語 😀", "Zoë, é ☂"
	writeFile(t, c.path(fromHost), "from the host")
	equal(t, "content and listing", c.bash(t, `
		cat "$1"; echo
		shift
		for name; do printf %s "$name" >"$name"; done
		LC_ALL=C ls`, fromHost, fromGuest, `a:b\c?`, "dot.", "nul"),
		strings.Join([]string{"from the host", fromGuest, `a:b\c?`, "dot.", fromHost, "nul"}, "\n"))
	equal(t, "on the host", readFile(t, c.path(fromGuest)), fromGuest)
	if c.ntfs {
		equal(t, "respelled", readFile(t, c.path("a\uf03ab\uf05cc\uf03f")), `a:b\c?`)
	}
}

func shareOpenFiles(t *testing.T, c shareCase) {
	equal(t, "output", c.python(t, `
import os

def make(name, text):
    fd = os.open(name, os.O_RDWR | os.O_CREAT)
    os.write(fd, text)
    return fd

def show(fd):
    print(os.pread(fd, 99, 0).decode(), os.fstat(fd).st_size)

old, new = make("target", b"old content"), make("temp", b"new")
os.rename("temp", "target")
show(old), show(new), show(os.open("target", os.O_RDONLY))

gone = make("gone", b"deleted")
os.unlink("gone")
os.ftruncate(gone, 3), os.fchmod(gone, 0o600), os.fsync(gone)
show(gone), show(os.open(f"/proc/self/fd/{gone}", os.O_RDONLY))

os.mkdir("dir")
log = make("dir/log", b"one")
os.chdir("dir")
os.rename("../dir", "../moved")
os.write(log, b" two")
show(os.open("log", os.O_RDONLY))
print(*sorted(os.listdir("..")))
`), "old content 11\nnew 3\nnew 3\ndel 3\ndel 3\none two 7\nmoved target")
}

func shareFIFOsAndSockets(t *testing.T, c shareCase) {
	equal(t, "received", c.python(t, `
import os, socket

os.mkfifo("fifo")
reader = os.open("fifo", os.O_RDONLY | os.O_NONBLOCK)
os.write(os.open("fifo", os.O_WRONLY), b"piped")
server = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
server.bind("socket")
socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(b"sent", "socket")
print(os.read(reader, 9).decode(), server.recv(9).decode())
`), "piped sent")
}

func shareLocks(t *testing.T, c shareCase) {
	equal(t, "fcntl", c.python(t, `
import fcntl, os, struct

def elsewhere(ask):
    if os.fork() == 0:
        try:
            print(ask(os.open("file", os.O_RDWR)) or "granted", flush=True)
        except BlockingIOError:
            print("refused", flush=True)
        os._exit(0)
    os.wait()

def holder(fd):
    kind, _, _, _, pid = struct.unpack("hhqqi", fcntl.fcntl(fd, fcntl.F_GETLK, struct.pack("hhqqi", fcntl.F_WRLCK, 0, 0, 1, 0)))
    return "nobody" if kind == fcntl.F_UNLCK else "parent" if pid == os.getppid() else pid

fd = os.open("file", os.O_RDWR | os.O_CREAT)
fcntl.lockf(fd, fcntl.LOCK_EX, 10)
elsewhere(lambda fd: fcntl.lockf(fd, fcntl.LOCK_SH | fcntl.LOCK_NB, 1, 9))
elsewhere(lambda fd: fcntl.lockf(fd, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, 10))
elsewhere(holder)
fcntl.lockf(fd, fcntl.LOCK_UN)
elsewhere(holder)
`), "refused\ngranted\nparent\nnobody")
	equal(t, "flock", c.bash(t, `
		exec 8<file 9<file
		flock 9
		flock -n file true || echo refused
		exec 9<&-
		flock -n file echo granted`), "refused\ngranted")
}

func shareMmap(t *testing.T, c shareCase) {
	writeFile(t, c.path("file"), "from the host"+strings.Repeat(".", 10000))
	equal(t, "seen in the guest", c.python(t, `
import mmap, os

fd = os.open("file", os.O_RDWR | os.O_APPEND)
pages = mmap.mmap(fd, 0)
print(pages[:13].decode())
if os.fork() == 0:
    mmap.mmap(os.open("file", os.O_RDWR), 0)[:4] = b"FROM"
    os._exit(0)
os.wait()
os.pwrite(os.open("file", os.O_RDWR), b"THE", 5)
pages[9:13] = b"HOST"
print(pages[:13].decode(), os.pread(fd, 13, 0).decode())
pages[-3:] = b"end"
pages.flush()
`), "from the host\nFROM THE HOST FROM THE HOST")
	equal(t, "on the host", readFile(t, c.path("file")) == "FROM THE HOST"+strings.Repeat(".", 9997)+"end", true)
}

func shareLargeFile(t *testing.T, c shareCase) {
	data := make([]byte, 8<<20+123)
	rand.Read(data)
	writeFile(t, c.path("in"), string(data))
	equal(t, "digest", c.bash(t, `dd if=in of=out bs=3M conv=fsync status=none; cp out copy; cat copy | sha256sum`), fmt.Sprintf("%x  -", sha256.Sum256(data)))
	equal(t, "on the host", readFile(t, c.path("copy")) == string(data), true)
}

func shareLargeDirectory(t *testing.T, c shareCase) {
	var names strings.Builder
	for i := range 20000 {
		name := fmt.Sprintf("entry-%05d-with-a-name-long-enough-for-several-replies", i)
		check(t, os.WriteFile(c.path(name), nil, 0o644))
		fmt.Fprintln(&names, name)
	}
	equal(t, "digest of the listing", c.bash(t, `LC_ALL=C ls | sha256sum`), fmt.Sprintf("%x  -", sha256.Sum256([]byte(names.String()))))
}

func shareDf(t *testing.T, c shareCase) {
	var size, used, available int64
	var mount string
	must(fmt.Sscan(c.bash(t, `df -B1 --output=size,used,avail,target . | tail -1`), &size, &used, &available, &mount))(t)
	equal(t, "mount point", mount, "/workspace")
	if used <= 0 || available <= 0 || used+available > size {
		t.Errorf("size %d, used %d, available %d", size, used, available)
	}
	t.Run("as on the host", func(t *testing.T) {
		df := exec.CommandContext(bounded(t), testenv.Tool(t, "df"), "-B1", "--output=size", c.onHost)
		equal(t, "size", fmt.Sprint(size), strings.Fields(finish(t, df).succeeded(t))[1])
	})
}

func shareHostEdits(t *testing.T, c shareCase) {
	file := c.path("file")
	writeFile(t, file, "first")
	holder := c.bash(t, `exec 3<file; cat <&3 >/dev/null; setsid sleep 3600 </dev/null >/dev/null 2>&1 & echo $!`)
	defer c.bash(t, `kill "$1"`, holder)
	sees := func(edit, content string) {
		t.Helper()
		// Each of these finds the end of the file in its own way.
		got := c.bash(t, `cat file; echo; tail -c 4 file; echo; copy=$(mktemp); cp file "$copy"; wc -c <"$copy"; stat -c %s file`)
		equal(t, "after the host "+edit, got, fmt.Sprintf("%s\n%s\n%[3]d\n%[3]d", content, content[len(content)-4:], len(content)))
	}
	grown := strings.Repeat("grown ", 1000) + "end"
	writeFile(t, file, grown)
	sees("grew it", grown)
	writeFile(t, file, "tiny")
	sees("shrank it", "tiny")

	writeFile(t, file+".new", "a replacement")
	if runtime.GOOS == "windows" { // where only ReplaceFile's two steps work on an open file
		check(t, os.Rename(file, file+".old"))
	}
	check(t, os.Rename(file+".new", file))
	sees("replaced it", "a replacement")

	check(t, os.Remove(file))
	c.bash(t, `if cat file; then exit 1; fi; printf again >file`)
	equal(t, "made again by the guest", readFile(t, file), "again")
}
