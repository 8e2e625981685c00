# The root filesystem of a sandbox: Debian, with what a coding agent expects.
name: base
size: 6G
label: clauderoot

packages:
  - apt
  - ca-certificates
  - curl
  - e2fsprogs
  - git
  - iproute2
  - less
  - mount
  - nano
  - netbase
  - nodejs
  - npm
  - openssh-client
  - passwd
  - procps
  - python3
  - ripgrep
  - sudo
  - tzdata
  - unzip
  - wget
  - xz-utils

# The directories of manual sections stay, because some scripts put links there.
exclude:
  - /usr/share/doc/*
  - /usr/share/doc-base/*
  - /usr/share/help/*
  - /usr/share/info/*
  - /usr/share/lintian/*
  - /usr/share/locale/*/*
  - /usr/share/man/*/*
include:
  - /usr/share/doc/*/copyright
  - /usr/share/doc/apt/examples/*sources*

files:
  - {path: /etc/default/locale, content: "LANG=C.UTF-8\n"}
  - {path: /etc/environment, content: "LANG=C.UTF-8\n"}
  - {path: /etc/hostname, content: "hatchery\n"}
  - path: /etc/hosts
    content: |
      127.0.0.1 localhost
      127.0.1.1 hatchery
      ::1 localhost ip6-localhost ip6-loopback
  - {path: /etc/profile.d/locale.sh, content: "export LANG=\"${LANG:-C.UTF-8}\"\n"}
  - {path: /etc/resolv.conf, content: "# This file is written when the guest boots.\n"}
  - {path: /etc/sudoers.d/claude, content: "claude ALL=(ALL:ALL) NOPASSWD: ALL\n", mode: "0440"}

run:
  - useradd --uid 1000 --user-group --create-home --shell /bin/bash claude
  - install -d -o claude -g claude /workspace
  # The guest gets Debian's default sources, whichever mirror built it.
  - |
    cd /usr/share/doc/apt/examples
    if [ -e debian.sources ]; then
      cp debian.sources /etc/apt/sources.list.d/
    else
      cp sources.list /etc/apt/
    fi
