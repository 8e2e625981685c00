// Package schematest checks HCS documents against Microsoft's descriptions of
// the schema. Neither of those forbids unknown keys, but Windows may, so this does.
package schematest

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"testing"
)

// A Schema holds the shape of each named type.
type Schema map[string]*shape

// A shape is the part of JSON Schema that the HCS schema uses.
type shape struct {
	Ref        string `json:"$ref"`
	Type       string
	Enum       []string
	Properties map[string]*shape
	// Values is set for an object that is a map.
	Values *shape `json:"additionalProperties"`
}

// FromFile reads the JSON schema that Microsoft publishes with its samples.
func FromFile(t testing.TB, file string) Schema {
	t.Helper()
	var published struct{ Definitions Schema }
	text, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(text, &published)
	}
	if err != nil {
		t.Fatal(err)
	}
	return published.Definitions
}

// Check reports a field of a create document that the schema does not
// have, or has with another type.
func (s Schema) Check(document []byte) error {
	return s.check("ComputeSystem", &shape{Ref: "ComputeSystem"}, document)
}

func (s Schema) check(where string, want *shape, value json.RawMessage) (err error) {
	for want != nil && want.Ref != "" {
		want = s[path.Base(want.Ref)]
	}
	if want == nil {
		return fmt.Errorf("%s is not in the schema", where)
	}
	switch want.Type {
	case "boolean":
		err = json.Unmarshal(value, new(bool))
	case "integer":
		err = json.Unmarshal(value, new(uint32))
	case "string":
		var text string
		if err = json.Unmarshal(value, &text); err == nil && want.Enum != nil && !slices.Contains(want.Enum, text) {
			err = fmt.Errorf("%q is not one of %q", text, want.Enum)
		}
	case "object":
		var fields map[string]json.RawMessage
		err = json.Unmarshal(value, &fields)
		for key, field := range fields {
			fieldShape := want.Values
			if fieldShape == nil {
				fieldShape = want.Properties[key]
			}
			if err := s.check(where+"."+key, fieldShape, field); err != nil {
				return err
			}
		}
	default:
		err = errors.New("its type is not one that our documents use")
	}
	if err != nil {
		return fmt.Errorf("%s: %w", where, err)
	}
	return nil
}
