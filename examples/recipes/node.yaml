# A root filesystem with Node.js 24 from NodeSource.
#
#   curl -o nodesource.asc https://deb.nodesource.com/gpgkey/nodesource-repo.gpg.key
#   imgbuild rootfs --recipe node.yaml
#
# It cannot extend base: NodeSource's package holds npm and conflicts with
# Debian's, and a recipe never removes what its parent installed.
name: node

repositories:
  - {archive: debian, suites: [$SUITE, $SUITE-updates]}
  - {archive: debian-security, suites: [$SUITE-security]}
  - url: https://deb.nodesource.com/node_24.x
    suites: [nodistro]
    key: nodesource.asc

packages:
  [apt, ca-certificates, curl, e2fsprogs, git, iproute2, less, mount, netbase, nodejs,
   openssh-client, procps, python3, ripgrep, sudo, unzip, xz-utils]

files:
  - {path: /etc/hosts, content: "127.0.0.1 localhost\n::1 localhost\n"}
  - {path: /etc/resolv.conf, content: "# This file is written when the guest boots.\n"}

run:
  - cp /usr/share/doc/apt/examples/debian.sources /etc/apt/sources.list.d/
