#!/bin/sh
# Chromium for a Wayland desktop without a GPU, a keyring or anyone to greet.

# It refuses to start as root with its sandbox on.
[ "$(id -u)" = 0 ] && set -- --no-sandbox --test-type "$@"

# Under emulation, Chromium would take its own slow processes for hung, and
# spend minutes on drawing parts of its toolbar as web pages.
heavy=InitialWebUI,WebUIReloadButton,WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI
heavy=$heavy,OptimizationGuideOnDeviceModel,OnDeviceModelPerformanceParams,SpareRendererForSitePerProcess
set -- --ipc-connection-timeout=600 --disable-gpu-watchdog --disable-hang-monitor --disable-features="$heavy" "$@"

exec /usr/bin/chromium --ozone-platform=wayland --disable-gpu --no-first-run --password-store=basic \
	--hide-crash-restore-bubble --disable-smooth-scrolling --disable-background-networking \
	--disable-component-update --start-maximized "$@"
