#!/bin/bash
# The desktop as OpenShrimp's host expects it: weston, speaking RDP over TLS on
# vsock port 3389. Hatchery's own runtime does not use this script.
#
# RDP asks for no login, so it is on no network interface: FreeRDP listens on
# vsock itself. Weston's --external-listener-fd would switch TLS off.
set -eu

# "launch COMMAND" is for the panel's buttons. FreeRDP lets weston's descendants
# inherit its socket, and one that outlived weston would keep the port taken.
if [ "${1-}" = launch ]; then
	for path in /proc/$$/fd/*; do
		fd=${path##*/}
		((fd <= 2)) || exec {fd}>&-
	done
	shift
	exec "$@"
fi

export HOME=/root SHELL=/bin/bash LANG=C.UTF-8
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
export XDG_RUNTIME_DIR=/run/user/0 XDG_SESSION_TYPE=wayland WAYLAND_DISPLAY=wayland-0
export DBUS_SESSION_BUS_ADDRESS=unix:path=$XDG_RUNTIME_DIR/bus
state=$XDG_RUNTIME_DIR/weston
any_cid=4294967295

install -d -m 0700 "$XDG_RUNTIME_DIR" "$state"
exec {lock}>"$state/lock"
if ! flock --nonblock "$lock"; then
	echo "the desktop is running already" >&2
	exit 0
fi
exec </dev/null >>"$state/log" 2>&1
cd "$HOME"

# The host has mounted a tmpfs on /run, so the key lasts as long as this boot.
openssl req -x509 -newkey rsa:2048 -noenc -quiet -days 3650 -subj /CN=hatchery \
	-keyout "$state/tls.key" -out "$state/tls.crt"

cat >"$state/weston.ini" <<INI
[core]
idle-time=0

[shell]
locking=false
startup-animation=none

[launcher]
icon=/usr/share/weston/terminal.png
path=/bin/bash $0 launch weston-terminal

[launcher]
icon=/usr/share/icons/hicolor/24x24/apps/chromium.png
path=/bin/bash $0 launch /usr/local/bin/chromium

[autolaunch]
path=$state/terminal
INI

# [autolaunch] takes no arguments.
printf '#!/bin/sh\nexec /bin/bash %s launch weston-terminal\n' "$0" >"$state/terminal"
chmod +x "$state/terminal"

keep_running() {
	while :; do
		"$@" {lock}>&- || echo "$1 ended with status $?"
		sleep 1
	done
}

echo "$WAYLAND_DISPLAY" >"$XDG_RUNTIME_DIR/wayland-display"
keep_running dbus-daemon --session --nofork --address="$DBUS_SESSION_BUS_ADDRESS" &
keep_running weston --backend=rdp --renderer=pixman --shell=desktop \
	--config="$state/weston.ini" --socket="$WAYLAND_DISPLAY" --width=1280 --height=720 \
	--address="vsock://$any_cid" --port=3389 \
	--rdp-tls-key="$state/tls.key" --rdp-tls-cert="$state/tls.crt"
