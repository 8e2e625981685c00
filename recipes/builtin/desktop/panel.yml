# There is no clock, so that a desktop at rest is a still picture.
bar:
  location: bottom
  height: 32
  background: 18222dff
  foreground: e6edf3ff
  font: Noto Sans:pixelsize=14
  left:
    - label:
        content:
          list:
            spacing: 2
            right-margin: 12
            items:
              - string: &launcher
                  text: Terminal
                  margin: 14
                  on-click: setsid --fork foot
                  deco: {background: {color: 2f5f8fff}}
              - string:
                  <<: *launcher
                  text: Chromium
                  on-click: setsid --fork chromium
    - foreign-toplevel:
        content:
          map:
            on-click: wlrctl toplevel focus "app_id:{app-id}"
            conditions:
              ~activated:
                string: {text: "{title}", max: 28, margin: 12, foreground: 9fb0c0ff}
              activated:
                string: {text: "{title}", max: 28, margin: 12, deco: {underline: {size: 2, color: f2b84bff}}}
  right:
    - label:
        content:
          string: {text: Hatchery, margin: 14, foreground: f2b84bff}
