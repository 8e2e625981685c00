telegram:
  token: "123:abc"
allowed_users: [1]
default_context: work
backend: claude_sdk
contexts:
  work:
    directory: C:\work
    description: Work
    allowed_tools: [LSP, "Bash(git *)"]
    model: sonnet
    backend: opencode
    sandbox:
      backend: hcs
      enabled: true
      memory: 4096
      base_image: null
      allow_host_escape: true
      mingw_bin: C:\msys64\mingw64\bin
      virgl: false
      docker_in_docker: false
      dockerfile: null
      guest_os: linux
      phone_use: false
      android: null
  "off":
    directory: C:\off
    sandbox: {backend: hcs, enabled: false}
  mac:
    directory: /Users/me/app
    sandbox: {backend: lima, guest_os: macos}
  old:
    directory: /home/me/old
    container: {docker_in_docker: true}
