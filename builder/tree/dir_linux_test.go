package tree_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/builder/tree"
	"github.com/hatchery/hatchery/internal/disktest"
)

// GNU tar reads the directory on its own, so each reader checks the other.
func TestDirectoryAndItsArchiveAgree(t *testing.T) {
	dir := t.TempDir()
	disktest.Run(t, "sh", "-ec", `cd "$0"
		mkdir -p 'sub dir/é' shared; echo text >'sub dir/é/a'; ln 'sub dir/é/a' hard; ln -s /etc/passwd link; mkfifo fifo
		echo x >"$(printf 'new\nline\377')"; chmod 2750 shared
		truncate -s 3M sparse; echo middle >>sparse; truncate -s 9M sparse
		setfattr -n user.note -v hello hard; setfacl -m u:54321:rw hard; setfacl -d -m g:54321:rx shared
		if [ "$(id -u)" = 0 ]; then mknod null c 1 3; chown 70000:42 sparse; setcap cap_net_raw+p sparse; fi
		find . -exec touch -h -d @1700000000 {} +`, dir)
	alias := filepath.Join(t.TempDir(), "alias")
	must(t, os.Symlink(dir, alias))
	files, err := tree.ReadDir(t.Context(), alias)
	must(t, err)
	want := disktest.Describe(t, files)
	for _, part := range []string{`"/sub dir/é/a" = "/hard"`, `"user.note":"hello"`, "posix_acl_default", `"/shared" dgrwxr-x---`, "9437184 bytes"} {
		if !strings.Contains(strings.Join(want, "\n"), part) {
			t.Errorf("%s is not in %q", part, want)
		}
	}
	for _, flags := range []string{"--xattrs-include=*", "--xattrs-exclude=system.* --acls --sparse"} {
		archive := disktest.Run(t, "tar", append(strings.Fields("--format=posix --xattrs "+flags), "-cf", "-", "-C", dir, ".")...)
		eachWay(t, []byte(archive), func(got *tree.Tree, err error) {
			must(t, err)
			wantTree(t, got, want...)
		})
	}
}

func TestFileThatChangesAfterListing(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	must(t, os.WriteFile(path, []byte("one"), 0o600))
	files, err := tree.ReadDir(t.Context(), filepath.Dir(path))
	must(t, err)
	must(t, os.WriteFile(path, []byte("one two"), 0o600))
	if _, err := files.ReadFile("log"); err == nil || !strings.Contains(err.Error(), "has changed") {
		t.Errorf("got %v", err)
	}
}
