#!/bin/bash
# Usage: start WIDTH HEIGHT
# The runtime runs this as root. It returns once the desktop can be driven.
set -eu
here=/usr/libexec/hatchery-desktop
log=/var/log/hatchery-desktop.log
export XDG_RUNTIME_DIR=/run/user/1000

# Chromium ignores the system's bundle, and its own store lies in the home
# directory, which may outlast the context's CAs. A policy does neither.
certificates=
while read -r line; do
	case $line in
	-----BEGIN*) certificates+=${certificates:+,}\" ;;
	-----END*) certificates+=\" ;;
	*) certificates+=$line ;;
	esac
done < <(cat /etc/ssl/hatchery-extra-cas.pem 2>/dev/null) # a guest may have none
echo "{\"CACertificates\": [$certificates]}" >/etc/chromium/policies/managed/hatchery-cas.json

install -d -m 1777 /tmp/.X11-unix
HOME=~claude USER=claude LOGNAME=claude SHELL=/bin/bash \
	setsid --fork setpriv --reuid claude --regid claude --init-groups "$here/session" "$1x$2" </dev/null >"$log" 2>&1

until [[ -e $XDG_RUNTIME_DIR/desktop-ready ]]; do
	if ((SECONDS > 300)) || [[ -e $XDG_RUNTIME_DIR/desktop-failed ]]; then
		tail -n 15 "$log"
		exit 1
	fi
	sleep 0.2
done
