# Claude Code in a sandbox, started from the host as if it were installed there.
# Save this as hatchery.yaml in your project, and then:
#
#   runtime trust
#   runtime boot claude
#   runtime launcher claude claude --out ../claude-sandboxed
#
# Run claude-sandboxed yourself, or give its path to an agent SDK as the CLI.
# It must lie outside the project, where the guest could replace it.
contexts:
  claude:
    description: Claude Code
    directory: .
    sandbox:
      memory: 4GB
      # The login, the settings and the git identity all live here.
      persistent_paths: [/home/claude]
      provision: |
        npm install -g @anthropic-ai/claude-code
      # To use an API key that the agent cannot read, instead of logging in:
      # secrets:
      #   - {env: ANTHROPIC_API_KEY, hosts: [api.anthropic.com]}
