# Publishes a release for each version tag. The steps are in release.mk, and a
# fork's set-up, which needs no change here, is in docs/releases.md.
name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: write

concurrency:
  group: release-${{ github.ref }}

jobs:
  release:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    env:
      RELEASE_VERSION: ${{ github.ref_name }}
      RELEASE_URL: ${{ github.server_url }}/${{ github.repository }}/releases/latest/download
      MIRROR: ${{ vars.MIRROR }}
      SECURITY_MIRROR: ${{ vars.SECURITY_MIRROR }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Check the secrets
        run: make release-check
        env:
          COSIGN_KEY: ${{ secrets.COSIGN_KEY }}
          COSIGN_PASSWORD: ${{ secrets.COSIGN_PASSWORD }}

      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
          cache: false # nothing that another run wrote goes into a release

      - name: Derive the public key
        run: make release-key
        env:
          COSIGN_KEY: ${{ secrets.COSIGN_KEY }}
          COSIGN_PASSWORD: ${{ secrets.COSIGN_PASSWORD }}

      - name: Prepare the runner
        run: |
          # Ubuntu 24.04 denies ordinary users the namespaces that builds run in.
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends qemu-system-x86 zip
          if [ -e /dev/kvm ]; then sudo chmod a+rw /dev/kvm; fi

      - name: Build the binaries
        run: make release-binaries

      - name: Build the images
        run: make release-images

      - name: Build them again from the locks, and compare
        run: make release-reproduce

      - name: Boot them
        run: make release-boot

      - name: Sign
        run: make release-sign
        env:
          COSIGN_KEY: ${{ secrets.COSIGN_KEY }}
          COSIGN_PASSWORD: ${{ secrets.COSIGN_PASSWORD }}

      - name: Verify, as a user would
        run: make release-verify

      - name: Upload
        run: make release-upload
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
