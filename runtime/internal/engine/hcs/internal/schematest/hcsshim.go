package schematest

import (
	"cmp"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/hatchery/hatchery/internal/testenv"
)

// FromHcsshim reads the schema's types from the source of the hcsshim module,
// which keeps them in a package that cannot be imported.
func FromHcsshim(t testing.TB) Schema {
	t.Helper()
	var module struct{ Dir string }
	out, err := exec.CommandContext(t.Context(), testenv.Tool(t, "go"), "mod", "download", "-json", "github.com/Microsoft/hcsshim").Output()
	if err != nil || json.Unmarshal(out, &module) != nil {
		t.Fatalf("cannot find hcsshim's source: %v\n%s", err, out)
	}
	files, _ := filepath.Glob(filepath.Join(module.Dir, "internal", "hcs", "schema2", "*.go"))
	schema := Schema{}
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.TypeSpec); ok {
				schema[spec.Name.Name] = shapeOf(spec.Type)
			}
		}
	}
	return schema
}

func shapeOf(expr ast.Expr) *shape {
	switch expr := expr.(type) {
	case *ast.StarExpr:
		return shapeOf(expr.X)
	case *ast.MapType:
		return &shape{Type: "object", Values: shapeOf(expr.Value)}
	case *ast.StructType:
		object := &shape{Type: "object", Properties: map[string]*shape{}}
		for _, field := range expr.Fields.List {
			if field.Tag != nil && len(field.Names) == 1 {
				key, _, _ := strings.Cut(reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("json"), ",")
				object.Properties[cmp.Or(key, field.Names[0].Name)] = shapeOf(field.Type)
			}
		}
		return object
	case *ast.Ident:
		switch {
		case expr.Name == "bool":
			return &shape{Type: "boolean"}
		case expr.Name == "string":
			return &shape{Type: "string"}
		case strings.HasPrefix(strings.TrimPrefix(expr.Name, "u"), "int"):
			return &shape{Type: "integer"}
		}
		return &shape{Ref: expr.Name}
	}
	return new(shape)
}
