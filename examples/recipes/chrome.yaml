# The desktop with Google Chrome, which the command "chromium" then starts.
# Chrome's licence does not let you pass this image on.
#
#   curl -o google.asc https://dl.google.com/linux/linux_signing_key.pub
#   imgbuild rootfs --recipe chrome.yaml
#
# The name makes it the desktop of the base.vhdx beside it.
name: base-gui
extends: desktop

repositories:
  - url: https://dl.google.com/linux/chrome/deb
    suites: [stable]
    key: google.asc

packages: [google-chrome-stable]

run:
  - sed -i 's|/usr/bin/chromium|/usr/bin/google-chrome-stable|' /usr/local/bin/chromium
  - mkdir -p /etc/opt/chrome && ln -s /etc/chromium/policies /etc/opt/chrome/policies
