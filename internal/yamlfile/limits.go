package yamlfile

import "github.com/goccy/go-yaml/token"

// The limits on a file.
const (
	maxBytes = 1 << 20
	// maxTokens bounds the parser's time, which is quadratic in a mapping's keys.
	maxTokens = 30_000
	maxDepth  = 64
	// maxKey bounds the parser's memory: it gives each value a copy of the keys above it.
	maxKey = 256
	// maxExpanded bounds a document's weight with every alias written out.
	maxExpanded = 4 << 20
)

// checkTokens refuses what would take the parser long, before it starts.
func checkTokens(file Position, tokens token.Tokens) error {
	if len(tokens) > maxTokens {
		return file.Errorf("the file has more than %d keys, values and marks", maxTokens)
	}
	var (
		brackets int
		indents  []int // The columns of the open block collections.
	)
	for _, t := range tokens {
		isKey := t.NextType() == token.MappingValueType || t.PreviousType() == token.MappingKeyType
		if isKey && len(t.Value) > maxKey {
			return file.onLine(t.Position.Line).Errorf("a key is longer than %d bytes", maxKey)
		}
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets = max(brackets-1, 0)
		case token.SequenceEntryType, token.MappingKeyType, token.MappingValueType:
			if brackets > 0 {
				break
			}
			column := t.Position.Column
			if t.Type == token.MappingValueType && t.Prev != nil {
				column = t.Prev.Position.Column
			}
			for len(indents) > 0 && indents[len(indents)-1] >= column {
				indents = indents[:len(indents)-1]
			}
			indents = append(indents, column)
		}
		if brackets+len(indents) > maxDepth {
			return file.onLine(t.Position.Line).Errorf("values are nested more than %d deep", maxDepth)
		}
	}
	return nil
}
