# What --gui adds to a recipe: a Wayland desktop with a browser.
name: desktop
extends: base
size: 12G

packages:
  - chromium
  - chromium-sandbox
  - dbus
  - dbus-x11 # a session bus that does not bring systemd with it
  - fonts-dejavu-core
  - fonts-liberation
  - fonts-noto-cjk
  - fonts-noto-color-emoji
  - fonts-noto-core
  - foot
  - labwc
  - libnss3-tools
  - socat
  - swaybg
  - wayvnc
  - weston
  - wl-clipboard
  - wlrctl
  - wtype
  - xdg-utils
  - yambar
