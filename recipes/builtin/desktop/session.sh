#!/bin/bash
# Usage: session WIDTHxHEIGHT
# Runs the desktop for ever. A part that dies is started again, and all of
# them are if it was the compositor.
set -u -m
size=$1
config=/etc/hatchery-desktop
run=$XDG_RUNTIME_DIR

keep() {
	while :; do
		"$@"
		echo "$1 ended with status $?"
		sleep 1
	done
}

# while_compositor COMMAND... repeats a command until it succeeds.
while_compositor() {
	until "$@"; do
		kill -0 "$compositor" 2>/dev/null || return
		sleep 0.1
	done
}

serve_screen() {
	rm -f "$run/vnc" "$run/wayvncctl"
	"${0%/*}/wayvnc" --config=/dev/null --disable-resizing --keyboard=us --unix-socket "$run/vnc"
}

# The seat has a keyboard and a pointer only while a VNC client is connected,
# and a window misses the first events of a device that has just appeared. So
# one client, which says nothing after its greeting, stays for good.
hold_devices() {
	printf 'RFB 003.008\n\1\1' |
		socat STDIO,ignoreeof "UNIX-CONNECT:$run/vnc,retry=600,interval=0.1" |
		{ head -c 42 >"$run/vnc-greeting" && cat >/dev/null; }
}

furnish() {
	while_compositor test -S "$WAYLAND_DISPLAY" || return
	wlr-randr --output HEADLESS-1 --custom-mode "$size" || return
	keep serve_screen &
	keep hold_devices &
	keep swaybg --color '#27384a' &
	keep yambar --backend=wayland --log-level=error --config="$config/panel.yml" &
	while_compositor test -s "$run/vnc-greeting" || return
	foot &
}

keep dbus-daemon --session --nofork --nopidfile --address="$DBUS_SESSION_BUS_ADDRESS" &
bus=$!
while :; do
	rm -f "$WAYLAND_DISPLAY" "$run/vnc-greeting"
	env -u WAYLAND_DISPLAY -u DISPLAY WLR_BACKENDS=headless WLR_HEADLESS_OUTPUTS=1 WLR_RENDERER=pixman \
		labwc --config-dir "$config" &
	compositor=$!
	if furnish; then
		: >"$run/desktop-ready"
		wait "$compositor"
	else
		: >"$run/desktop-failed"
	fi
	for job in $(jobs -p); do
		((job == bus)) || kill -KILL -- "-$job"
	done
	sleep 1
done
