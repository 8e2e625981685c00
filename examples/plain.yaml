# This project's sandbox. After each change, run "runtime trust": the guest can
# write to this file, so it counts only as you last accepted it.
contexts:
  default:
    directory: . # /workspace in the guest
    sandbox:
      memory: 2GB
      # The rest of the root is reborn at every boot.
      persistent_paths: [/home/claude]
      # Runs once, as root. Later boots reuse the result.
      # provision: |
      #   apt-get update && apt-get install -y jq
      network:
        mode: public # or allowlist, with "allow: [example.com]"; or none
