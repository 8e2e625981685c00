package conformance

import (
	"os"
	"os/exec"
	"testing"

	"github.com/hatchery/hatchery/internal/testenv"
)

func shareGit(t *testing.T, c shareCase) {
	equal(t, "the guest's clone", c.bash(t, `
		export GIT_{AUTHOR,COMMITTER}_NAME=Test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.com
		origin=$(mktemp -d)
		(
			cd "$origin"
			git init -q -b main
			printf '#!/bin/sh\necho ran\n' | tee run.sh >sourced.sh
			chmod +x run.sh
			git add . && git commit -qm first
			git checkout -qb next
			mkdir src && echo text >src/größe.txt && ln -s src/größe.txt link && cp run.sh src/tool.py
			git add . && git commit -qm second
			git checkout -q main
		)
		git clone -q --template= "file://$origin" clone
		cd clone
		git checkout -q next
		git status --porcelain
		git config core.fileMode
		./run.sh && src/tool.py && cat link && stat -c %a sourced.sh`), "true\nran\nran\ntext\n644")

	t.Run("on the host", func(t *testing.T) {
		git := func(args ...string) string {
			cmd := exec.CommandContext(bounded(t), testenv.Tool(t, "git"), args...)
			cmd.Dir, cmd.Env = c.path("clone"), append(os.Environ(), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull)
			return finish(t, cmd).succeeded(t)
		}
		if c.ntfs { // as docs/shares.md says
			git("config", "core.fileMode", "false")
			git("config", "core.symlinks", "false")
		}
		equal(t, "status", git("status", "--porcelain"), "")
		git("fsck", "--strict")
		git("checkout", "-q", "main")
		equal(t, "the guest's status after the host's checkout", c.bash(t, `cd clone; git status --porcelain --branch; ./run.sh`), "## main...origin/main\nran")
	})
}

func shareNpm(t *testing.T, c shareCase) {
	writeFile(t, c.path("package.json"), `{"name": "app", "dependencies": {"greet": "file:greet"}}`)
	writeFile(t, c.path("greet/package.json"), `{"name": "greet", "version": "1.0.0", "bin": "cli.js"}`)
	writeFile(t, c.path("greet/cli.js"), "#!/bin/sh\necho hello\n")
	equal(t, "links and output", c.bash(t, `
		npm install --install-links=false --offline --no-audit --no-fund --no-update-notifier >&2
		readlink node_modules/greet node_modules/.bin/greet
		find node_modules -type l | wc -l
		node_modules/.bin/greet`), "../greet\n../greet/cli.js\n2\nhello")
}

func shareExecutables(t *testing.T, c shareCase) {
	equal(t, "output", c.bash(t, `
		cp /usr/bin/basename program && ./program /a/elf
		chmod -x program && { ./program 2>/dev/null || echo "status $?"; }
		printf '#!/bin/sh\necho script\n' >script.txt && chmod u+sx script.txt && stat -c %a script.txt`), "elf\nstatus 126\n744")
	// The agent starts this one itself, with no shell in between.
	command := script("")
	command.Args = []string{c.inGuest + "/script.txt"}
	equal(t, "started directly", c.run(t, command), "script")
}

func shareArchives(t *testing.T, c shareCase) {
	equal(t, "unpacked by root", c.bash(t, `
		from=$(mktemp -d)
		(cd "$from" && mkdir -m 700 dir && echo data >dir/file && chmod 444 dir/file && ln dir/file hard && ln -s /nowhere soft)
		tar -C "$from" --owner 42 --group 42 --mtime @1000000000 -c dir hard soft | sudo tar -xp
		stat -c '%n %A %u:%g %Y' dir dir/file soft
		test hard -ef dir/file
		sudo mknod null c 1 3 2>&1 || rm -rf dir hard soft`), `dir drwx------ 1000:1000 1000000000
dir/file -r--r--r-- 1000:1000 1000000000
soft lrwxrwxrwx 1000:1000 1000000000
mknod: null: Operation not permitted`)
	equal(t, "entries left", len(must(os.ReadDir(c.onHost))(t)), 0)
}

func shareSQLite(t *testing.T, c shareCase) {
	equal(t, "mode, rows and check", c.python(t, `
import multiprocessing, sqlite3

WRITERS, ROWS = 3, 10
def connect():
    return sqlite3.connect("db", timeout=600, isolation_level=None)

def write(together):
    db = connect()
    db.execute("select * from counts").fetchall()
    together.wait()
    for _ in range(ROWS):
        db.execute("begin immediate")
        (last,), = db.execute("select count(*) from counts")
        db.execute("insert into counts values (?)", (last + 1,))
        db.execute("commit")
    db.close()

db = connect()
print(*db.execute("pragma journal_mode=wal").fetchone())
db.execute("create table counts (n integer primary key)")
db.close()
fork = multiprocessing.get_context("fork")
together = fork.Barrier(WRITERS)
writers = [fork.Process(target=write, args=(together,)) for _ in range(WRITERS)]
for w in writers: w.start()
for w in writers: w.join()
db = connect()
print(*db.execute("select count(*), max(n) from counts").fetchone(), *db.execute("pragma integrity_check").fetchone())
`), "wal\n30 30 ok")
}
