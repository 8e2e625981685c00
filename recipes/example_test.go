package recipes_test

import (
	"fmt"
	"log"

	"github.com/hatchery/hatchery/recipes"
)

func ExampleLoad() {
	recipe, err := recipes.Load("base", recipes.Options{GUI: true})
	if err != nil {
		log.Fatal(err)
	}
	for _, layer := range recipe.Layers() {
		fmt.Println(layer.Name, layer.Suite, layer.Size>>30, "GiB")
	}
	// Output:
	// base trixie 6 GiB
	// base-gui trixie 12 GiB
}
