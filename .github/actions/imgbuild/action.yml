name: imgbuild
description: Build Hatchery's guest images on a Linux runner, with the imgbuild of this action's own version

inputs:
  command:
    description: rootfs, all, lock, initrd or kernel
    default: rootfs
  recipe:
    description: A built-in recipe or a file, for rootfs and lock
    default: ""
  gui:
    description: Whether to add the desktop
    default: "false"
  lock:
    description: The lock to build exactly; for all, the directory of the locks
    default: ""
  mirror:
    description: A Debian mirror. The default is MIRROR, else Debian's snapshot service
    default: ""
  out:
    description: The directory for the results
    default: dist

outputs:
  files:
    description: The paths of the results, one a line
    value: ${{ steps.build.outputs.files }}

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v5
      with:
        go-version: "1.26"
        cache: false

    - id: install
      name: Install imgbuild, for later steps too
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH/../../.."
        GOTOOLCHAIN=auto CGO_ENABLED=0 go build -trimpath -buildvcs=false -o "$RUNNER_TEMP/hatchery/" ./cmd/imgbuild
        echo "$RUNNER_TEMP/hatchery" >>"$GITHUB_PATH"

    - name: Allow user namespaces, which Ubuntu 24.04 denies to ordinary users
      shell: bash
      run: |
        if [ "$(sysctl -en kernel.apparmor_restrict_unprivileged_userns)" = 1 ]; then
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
        fi

    - id: build
      name: Build
      shell: bash
      env: # Inputs reach the shell as variables, so that none is parsed as code.
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_RECIPE: ${{ inputs.recipe }}
        INPUT_GUI: ${{ inputs.gui }}
        INPUT_LOCK: ${{ inputs.lock }}
        INPUT_MIRROR: ${{ inputs.mirror }}
        INPUT_OUT: ${{ inputs.out }}
      run: |
        lock=--lock
        if [ "$INPUT_COMMAND" = all ]; then lock=--locks; fi
        if [ "$INPUT_GUI" = false ]; then INPUT_GUI=; fi
        files=$(imgbuild "$INPUT_COMMAND" --out="$INPUT_OUT" ${INPUT_GUI:+"--gui=$INPUT_GUI"} \
          ${INPUT_RECIPE:+"--recipe=$INPUT_RECIPE"} ${INPUT_LOCK:+"$lock=$INPUT_LOCK"} ${INPUT_MIRROR:+"--mirror=$INPUT_MIRROR"})
        printf 'files<<END_OF_FILES\n%s\nEND_OF_FILES\n' "$files" >>"$GITHUB_OUTPUT"
