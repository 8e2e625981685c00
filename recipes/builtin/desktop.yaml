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
  - novnc # not run in the guest: the host reads the viewer's client out of the image
  - openssl
  - socat
  - swaybg
  - wayvnc
  - weston
  - wl-clipboard
  - wlr-randr
  - wlrctl
  - wtype
  - xdg-utils
  - yambar

files:
  - {path: /etc/chromium/policies/managed/hatchery.json, source: desktop/chromium.json}
  - {path: /etc/hatchery-desktop/menu.xml, source: desktop/menu.xml}
  - {path: /etc/hatchery-desktop/panel.yml, source: desktop/panel.yml}
  - {path: /etc/hatchery-desktop/rc.xml, source: desktop/rc.xml}
  - {path: /etc/xdg/foot/foot.ini, source: desktop/foot.ini}
  - {path: /usr/libexec/hatchery-desktop/session, source: desktop/session.sh, mode: "0755"}
  - {path: /usr/libexec/hatchery-desktop/start, source: desktop/start.sh, mode: "0755"}
  - {path: /usr/local/bin/chromium, source: desktop/chromium.sh, mode: "0755"}
  - {path: /usr/local/bin/start-weston.sh, source: desktop/start-weston.sh, mode: "0755"}

run:
  # xdg-open goes through the wrapper too.
  - |
    mkdir -p /usr/local/share/applications
    sed 's|/usr/bin/chromium|/usr/local/bin/chromium|' /usr/share/applications/chromium.desktop >/usr/local/share/applications/chromium.desktop
  # wayvnc 0.9 loses the compositor for good if the clipboard changes just as a client leaves, as after a ctrl+c, and it has
  # no option to leave the clipboard alone. This copy looks for the clipboard's protocol under a name that does not exist.
  - |
    cd /usr/libexec/hatchery-desktop
    LC_ALL=C sed 's/zwlr_data_control_manager_v1/zwlr_data_control_manager_v0/g' /usr/bin/wayvnc >wayvnc
    chmod 755 wayvnc
