name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    # The tests compare with Debian's own tools, and mount images as root.
    container:
      image: golang:1.26-bookworm
      options: --privileged --init
    env:
      MIRROR: ${{ vars.MIRROR }}
      GOTOOLCHAIN: auto
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Allow ordinary users' namespaces
        run: echo 0 > /proc/sys/kernel/apparmor_restrict_unprivileged_userns
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: .ci/run
