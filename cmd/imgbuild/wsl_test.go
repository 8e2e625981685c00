package main

import (
	"testing"

	"github.com/spf13/cobra"
)

func TestWSLCommand(t *testing.T) {
	cmd := &cobra.Command{Use: "rootfs"}
	(&cobra.Command{Use: "imgbuild"}).AddCommand(cmd)
	addBuildFlags(cmd)
	cmd.Flags().String("recipe", "", "")
	err := cmd.ParseFlags([]string{
		"--recipe", `C:\Users\O'Neil\my tools.yaml`, `--out=images\new`, "--rebuild", "--offline=false", "--cache", `D:\cache`,
	})
	if err != nil {
		t.Fatal(err)
	}
	got := wslCommand(cmd, func(name string) string { return map[string]string{"SIZE": "8 G"}[name] })
	if want := `SIZE='8 G' imgbuild rootfs --out images/new --rebuild --recipe '/mnt/c/Users/O'\''Neil/my tools.yaml'`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
