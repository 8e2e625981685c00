#!/bin/sh
# Chromium for a Wayland desktop without a GPU, a keyring or anyone to greet.
# It refuses to start as root with its sandbox on.
[ "$(id -u)" = 0 ] && set -- --no-sandbox --test-type "$@"
exec /usr/bin/chromium --ozone-platform=wayland --disable-gpu --no-first-run --password-store=basic \
	--hide-crash-restore-bubble --disable-smooth-scrolling --disable-background-networking \
	--disable-component-update --start-maximized "$@"
