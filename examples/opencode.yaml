# OpenCode's server in a sandbox, reached from the host at http://127.0.0.1:4096.
# Save this as hatchery.yaml in your project, and then:
#
#   runtime trust
#   runtime boot opencode
#   runtime exec opencode -- opencode auth login
#   runtime exec opencode -- opencode serve --port 4096
#
# Any program on the host can reach the port. To ask for a password, add
# --env OPENCODE_SERVER_PASSWORD=... to the last command, before the "--".
contexts:
  opencode:
    description: OpenCode
    directory: .
    sandbox:
      memory: 4GB
      # The login, the sessions and the git identity all live here.
      persistent_paths: [/home/claude]
      provision: |
        npm install -g opencode-ai
      ports: [4096]
