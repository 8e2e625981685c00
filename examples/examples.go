// Package examples holds sample configs and recipes. It is a package so that
// "runtime init" can write the very configs that the tests boot.
package examples

import _ "embed"

// The configs that a project can start from.
var (
	//go:embed plain.yaml
	Plain string
	//go:embed claude-code.yaml
	ClaudeCode string
	//go:embed opencode.yaml
	OpenCode string
)
