//go:build linux && amd64

package scripts_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hatchery/hatchery/builder/internal/scripts"
	"github.com/hatchery/hatchery/builder/internal/systemtest"
	"github.com/hatchery/hatchery/internal/disktest"
)

// prelude is what each of rootCases may use. "raw" makes a system call by its
// number, and prints the error, or else the result.
const prelude = `cd /srv; n=$(ls | wc -l); mkdir -m 777 $n; cd $n
show() { stat -c '%n %a %u:%g' "$@"; }
as() { runuser -u mail -- "$@"; }
raw() { perl -e '@a = map { /^-?\d+$/ ? 0+$_ : s/\\(..)/chr hex $1/ger } @ARGV; $n = shift @a; $r = syscall($n, @a); print $r < 0 ? "$!\n" : "$r\n"' -- "$@"; }
get() { perl -e '$b = "\0" x 99; $r = syscall(191, @ARGV, $b, 99); print $r < 0 ? "$!\n" : unpack("H*", substr $b, 0, $r) . "\n"' "$@"; }
cap='\01\00\00\02\00\20\00\00\00\00\00\00\00\00\00\00\00\00\00\00'
`

// rootCases have the output that Linux gives real root. Where the test runs as
// root, the kernel confirms that for owners and ids.
var rootCases = []struct{ summary, script, want string }{{
	"owners, by name, descriptor and link",
	`touch a b; ln -s a l; ln a hard; chown 5:6 a; chown -h 7 l; chgrp 70000 b
	show a hard l b; stat -L -c %u l; stat -c %u - <a; stat -L -c %u /dev/stdin /proc/self/fd/0 <a
	perl -e 'open F, "b"; chown 9, -1, \*F; print join(":", (stat F)[4, 5]), "\n"'
	raw 92 missing 1 1; find . -uid 7`,
	"a 644 5:6\nhard 644 5:6\nl 777 7:0\nb 644 0:70000\n5\n5\n5\n5\n9:70000\nNo such file or directory\n./l\n",
}, {
	"an owner moves with its file, and is copied on request",
	`mkdir d; touch d/a; chown -R 5:6 d; mv d e; cp -a e f; cp e/a g; sed -i s/x/y/ f/a; tar c e | tar x --transform s/e/t/
	show e/a f f/a g t/a`,
	"e/a 644 5:6\nf 755 5:6\nf/a 644 5:6\ng 644 0:0\nt/a 644 5:6\n",
}, {
	"a new file does not get a deleted one's owner",
	`for i in $(seq 50); do touch old; chown 5:5 old; rm old; touch "new$i"; done; find . ! -uid 0`, "",
}, {
	"chown clears set-id bits, but not a directory's",
	`touch a; mkdir d; chmod 6755 a d; chown 5:6 a d; show a d; chmod 2755 a; show a`,
	"a 755 5:6\nd 6755 5:6\na 2755 5:6\n",
}, {
	"a setgid directory hands down its group",
	`mkdir d; chgrp 50 d; chmod 2777 d; cd d; touch f; mkdir sub; ln -s f l; mkfifo p; touch sub/deep; as touch m
	show f sub l p sub/deep m`,
	"f 644 0:50\nsub 2755 0:50\nl 777 0:50\np 644 0:50\nsub/deep 644 0:50\nm 644 8:50\n",
}, {
	"files of mode 000",
	`mkdir d; echo secret >d/f; chown 5:6 d/f; chmod 0 d/f d; show d d/f; cat d/f`,
	"d 0 0:0\nd/f 0 5:6\nsecret\n",
}, {
	"su, runuser, setpriv and chroot",
	`as id; su -s /bin/sh mail -c 'id -u; sh -c "id -ru"'; id
	setpriv --reuid 5 --regid 6 --groups 12,10 sh -c 'id -u; id -G'; chroot --userspec 3:4 / id -g`,
	"uid=8(mail) gid=8(mail) groups=8(mail)\n8\n8\nuid=0(root) gid=0(root) groups=0(root)\n5\n6 10 12\n4\n",
}, {
	"a user owns what they make",
	`touch old; chmod 666 old
	as sh -ec 'umask 027; echo x >f; echo x >old; mkdir d/; ln -s gone l; echo x >l; mkfifo p; test -O f -a -G f; cp /bin/true t; ./t; sed -i s/x/y/ f'
	show f old d l gone p t`,
	"f 640 8:8\nold 666 0:0\nd 750 8:8\nl 777 8:8\ngone 640 8:8\np 640 8:8\nt 750 8:8\n",
}, {
	"a user cannot regain root, or give files away",
	`as perl -e 'for ([105, 0], [106, 0], [113, 0, 0], [117, 0, 0, 0], [116, 0, 0]) { print syscall($$_[0], @$_[1..$#$_]) < 0 ? "no " : "yes " }
	open F, ">f"; print chown(0, 0, "f"), chown(8, 8, "f"), "\n"'; as mknod n c 1 3 2>&1 || true`,
	"no no no no no 01\nmknod: n: Operation not permitted\n",
}, {
	"an effective id can be given up and taken back",
	`perl -e '$> = 5; mkdir "a"; print "$< $>\n"; $> = 0; mkdir "b"; syscall(122, 6); mkdir "c"'; show a b c`,
	"0 5\na 755 5:0\nb 755 0:0\nc 755 6:0\n",
}, {
	"a child keeps the ids that it was born with, even as an orphan",
	`perl -e 'pipe R, W; if (!fork) { close W; <R>; print syscall(102), "\n"; exit } syscall(105, 5); close W; wait'
	as perl -e 'pipe R, W; exit if fork; close W; <R>; print syscall(102), "\n"' | cat`,
	"0\n8\n",
}, {
	"devices",
	`mknod -m 640 c c 300 70000; mknod b b 8 1; chown 0:6 b; cp -a c copy; stat -c '%n %F %Hr,%Lr %a %g' c b copy; test -c c -a -b b`,
	"c character special file 300,70000 640 0\nb block special file 8,1 644 6\ncopy character special file 300,70000 640 0\n",
}, {
	"extended attributes",
	`touch f; ln -s f l; raw 188 f user.a hi 2 0; raw 188 f user.a no 2 1; raw 188 f trusted.b x 1 2; raw 189 l user.a x 1 0
	raw 188 f other.c x 1 0; raw 188 f trusted.b x 1 0; raw 194 l 0 0; cp -a f g; raw 197 f user.a; get f user.a; get g user.a`,
	"0\nFile exists\nNo data available\nOperation not permitted\nOperation not supported\n0\n17\n0\nNo data available\n6869\n",
}, {
	"chown drops a capability",
	`touch a b; raw 188 a security.capability "$cap" 20 0; raw 188 b security.capability "$cap" 20 0; chown 5 b
	get a security.capability; get b security.capability`,
	"0\n0\n0100000200200000000000000000000000000000\nNo data available\n",
}, {
	"an ACL and the mode follow each other",
	`touch f; all='\ff\ff\ff\ff'
	raw 188 f system.posix_acl_access "\02\00\00\00\01\00\07\00$all\02\00\06\00\05\00\00\00\04\00\04\00$all\10\00\06\00$all\20\00\00\00$all" 44 0
	show f; chmod 741 f; get f system.posix_acl_access; touch plain; cp -p plain copy; get copy system.posix_acl_access`,
	"0\nf 760 0:0\n0200000001000700ffffffff020006000500000004000400ffffffff10000400ffffffff20000100ffffffff\nNo data available\n",
}, {
	"children that end do not disturb a shell's tests",
	`touch f; chown 5 f; for i in $(seq 300); do : & for j in 1 2 3 4 5 6 7 8; do test -e f || echo lost; done; done; wait`, "",
}, {
	"the same surroundings on every host",
	`umask; uname -n; ls /proc/sys/net/ipv4/conf | grep -c '^lo$'; grep -c . /proc/net/route || true; echo $SOURCE_DATE_EPOCH; ls /proc/self/fd | wc -l
	test -w /proc/sys/kernel/hostname || echo read-only; chmod 666 /dev/null 2>&1 || true; as sh -c 'echo said >/dev/stderr'`,
	"0022\nhatchery\n1\n1\n1756684800\n4\nread-only\nchmod: changing permissions of '/dev/null': Read-only file system\nsaid\n",
}}

func TestProgramsSeeRoot(t *testing.T) {
	system := systemtest.Essential(t)
	var trees [][]string
	for name, runner := range scripts.Runners(t.TempDir()) {
		session := systemtest.Start(t, runner)
		disktest.Must(t, session.Add(system.All()))
		for _, c := range rootCases {
			t.Run(name+"/"+c.summary, func(t *testing.T) {
				if diff := cmp.Diff(c.want, systemtest.Output(t, session, prelude+c.script)); diff != "" {
					t.Error(diff)
				}
			})
		}
		trees = append(trees, disktest.Describe(t, systemtest.Export(t, session)))
	}
	if diff := cmp.Diff(trees[0], trees[len(trees)-1]); diff != "" {
		t.Errorf("real and faked ids leave different trees:\n%s", diff)
	}
}
