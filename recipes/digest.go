package recipes

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
)

// Digest identifies the file tree that the recipe and its parents describe, as
// "sha256:" and 64 hex digits. It does not depend on where the recipe lies or
// how it was saved, nor on Name, Size and Label, which change no file.
func (r *Recipe) Digest() string {
	content := struct {
		Parent       string       `json:"parent,omitempty"`
		Architecture string       `json:"architecture"`
		Suite        string       `json:"suite"`
		Repositories []Repository `json:"repositories,omitempty"`
		PathRules    []PathRule   `json:"path_rules,omitempty"`
		Packages     []string     `json:"packages,omitempty"`
		Files        []File       `json:"files,omitempty"`
		Run          []string     `json:"run,omitempty"`
	}{"", r.Architecture, r.Suite, r.Repositories, r.PathRules, r.Packages, r.Files, r.Run}
	if r.Parent != nil {
		content.Parent = r.Parent.Digest()
	}
	text, _ := json.Marshal(content) // Strings, bytes and numbers cannot fail to encode.
	return fmt.Sprintf("sha256:%x", sha256.Sum256(text))
}
