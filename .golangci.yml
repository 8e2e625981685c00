version: "2"
run:
  tests: true
linters:
  default: standard
  enable: [bodyclose, copyloopvar, durationcheck, errorlint, gocritic, misspell, nolintlint, revive, unconvert, usestdlibvars, wastedassign]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    # Close, Flush, Remove and printing to the terminal: where such an error
    # matters, as on a file that was written, the code checks it.
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/hatchery/hatchery]
