#!/usr/bin/env bash
# Installs the programs that this machine lacks, and says which.
#
#   tools.sh run    what booting a guest needs
#   tools.sh test   that, the tests' oracles, and the linters
#
# Debian's packages go into the system, through sudo if need be. Tools written
# in Go go into .tools/bin of the checkout, at fixed versions.
set -euo pipefail
tools=$(cd "$(dirname "$0")/.." && pwd)/.tools
PATH=$tools/bin:$PATH:/usr/sbin:/sbin

# Each entry is a program or a file, and the package that has it.
to_run=(qemu-system-x86_64:qemu-system-x86)
to_test=(
	bwrap:bubblewrap bzip2:bzip2 chromium:chromium cpio:cpio curl:curl e2fsck:e2fsprogs gcc:gcc
	getcap:libcap2-bin getfacl:acl getfattr:attr git:git ip:iproute2 mmdebstrap:mmdebstrap modinfo:kmod
	qemu-img:qemu-utils sqlite3:sqlite3 ssh:openssh-client vhdiinfo:libvhdi-utils
	x86_64-w64-mingw32-gcc:gcc-mingw-w64-x86-64 xz:xz-utils zip:zip zstd:zstd
	dpkg-scanpackages:dpkg-dev mount:mount Xvfb:xvfb xfreerdp:freerdp2-x11
	/usr/share/keyrings/debian-archive-keyring.gpg:debian-archive-keyring
)

install_packages() {
	local entry missing=() as_root=()
	for entry in "$@"; do
		[ -e "${entry%%:*}" ] || command -v "${entry%%:*}" >/dev/null || missing+=("${entry#*:}")
	done
	[ ${#missing[@]} -gt 0 ] || return 0
	[ "$(id -u)" = 0 ] || as_root=(sudo)
	if ! command -v apt-get >/dev/null || ! command -v "${as_root[0]:-env}" >/dev/null; then
		echo "cannot install packages here; have these, or your system's equivalents, installed: ${missing[*]}" >&2
		return 1
	fi
	echo "Installing ${missing[*]}" >&2
	# A vendor's broken repository must not keep Debian's own packages out.
	"${as_root[@]}" apt-get update -qq || true
	"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# install_go_tool NAME PACKAGE VERSION takes conda-forge's build where there is
# micromamba, since compiling these takes minutes.
install_go_tool() {
	local name=$1 program=${2##*/} home=$tools/$1-$3
	if [ ! -x "$home/bin/$program" ]; then
		echo "Installing $program $3" >&2
		if command -v micromamba >/dev/null; then
			micromamba create -y -q -p "$home" --override-channels -c conda-forge "$program=$3" >/dev/null
		else
			GOBIN=$home/bin go install "$2@v$3"
		fi
	fi
	mkdir -p "$tools/bin"
	ln -sf "$home/bin/$program" "$tools/bin/$name"
}

case ${1:-} in
run)
	install_packages "${to_run[@]}"
	;;
test)
	install_packages "${to_run[@]}" "${to_test[@]}"
	install_go_tool golangci-lint github.com/golangci/golangci-lint/v2/cmd/golangci-lint 2.12.2
	install_go_tool actionlint github.com/rhysd/actionlint/cmd/actionlint 1.7.12
	install_go_tool cosign2 github.com/sigstore/cosign/v2/cmd/cosign 2.6.0
	install_go_tool cosign3 github.com/sigstore/cosign/v3/cmd/cosign 3.0.4
	;;
*)
	echo "usage: $0 run|test" >&2
	exit 2
	;;
esac
