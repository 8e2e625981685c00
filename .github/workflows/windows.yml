# Runs Hatchery on real Windows, under the real Host Compute System. The
# assumptions that each step confirms are listed in docs/windows.md.
name: Windows

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: windows-${{ github.ref }}
  cancel-in-progress: true

env:
  CGO_ENABLED: "0"

jobs:
  images:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    env:
      MIRROR: ${{ vars.MIRROR }}
      SECURITY_MIRROR: ${{ vars.SECURITY_MIRROR }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./.github/actions/imgbuild
        with:
          command: all
          gui: true
      - uses: actions/upload-artifact@v4
        with:
          name: images
          path: dist
          compression-level: 1
          retention-days: 1

  hcs:
    needs: images
    runs-on: windows-2025
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    env:
      HATCHERY_IMAGES: ${{ github.workspace }}\dist
      HATCHERY_TEST_BIN: ${{ github.workspace }}\bin
    steps:
      - name: Keep the fixtures' line ends
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: actions/download-artifact@v4
        with:
          name: images
          path: dist
      - name: Build the commands
        id: build
        run: go build -trimpath -o bin/ ./cmd/runtime ./cmd/imgbuild

      # Each of these runs even if another has failed, so that one run tells all.
      - name: Unit tests
        run: go test -short ./...
      - name: Windows opens our VHDX
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        shell: pwsh
        run: |
          $image = Join-Path $env:HATCHERY_IMAGES base.vhdx
          Mount-DiskImage -ImagePath $image -Access ReadOnly -NoDriveLetter
          Dismount-DiskImage -ImagePath $image
      - name: doctor --boot, on the release's kernel
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        # With WSL's kernel out of the way, this is a machine without WSL.
        run: |
          kernel="$PROGRAMFILES/WSL/tools/kernel"
          if [ -f "$kernel" ]; then
            mv "$kernel" "$kernel.aside"
            trap 'mv "$kernel.aside" "$kernel"' EXIT
          fi
          bin/runtime.exe doctor --boot
      - name: doctor --boot, on WSL's kernel
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        run: |
          test -f "$PROGRAMFILES/WSL/tools/kernel" || wsl.exe --update --web-download
          test -f "$PROGRAMFILES/WSL/tools/kernel"
          bin/runtime.exe doctor --boot
      - name: Conformance
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        run: go test -v -timeout 60m ./runtime/conformance
      - name: What Hyper-V logged
        if: failure()
        shell: pwsh
        run: |
          Get-WinEvent -LogName 'Microsoft-Windows-Hyper-V-Compute-*', 'Microsoft-Windows-Hyper-V-Worker-*' -MaxEvents 200 -ErrorAction Continue |
            Format-List TimeCreated, Id, Message
