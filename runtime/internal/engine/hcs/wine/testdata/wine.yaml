# The root in which the Windows build is tested. Debian 13 has Wine 10; Wine 8
# cannot run a current Go program.
name: wine
suite: trixie
size: 4G
packages: [wine, wine64]
exclude:
  - /usr/share/doc/*
  - /usr/share/locale/*/*
  - /usr/share/man/*/*
  # Wine depends on graphics drivers, which a console program never loads.
  - /usr/lib/x86_64-linux-gnu/libLLVM*
  - /usr/lib/x86_64-linux-gnu/libgallium*
  - /usr/lib/x86_64-linux-gnu/libz3*
files:
  - {path: /etc/hosts, content: "127.0.0.1 localhost\n::1 localhost\n"}
  - {path: /etc/resolv.conf, content: "# The host's is mounted here.\n"}
