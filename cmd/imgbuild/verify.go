package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/internal/cli"
	"github.com/hatchery/hatchery/release"
	"github.com/hatchery/hatchery/release/publish"
)

type verifyReport struct {
	Key      string           `json:"key"`
	Manifest release.Manifest `json:"manifest"`
	Rebuilt  []string         `json:"rebuilt,omitempty"`
}

func init() {
	cmd := &cobra.Command{
		Use:   "verify DIR|URL --key FILE",
		Short: "Check a release, and perhaps that its locks give its bytes",
		Long: `Verify checks a release's signature, its Sigstore bundle, every asset, and what
each image expands to. With --rebuild it then builds everything again from the
published locks, and compares the bytes; the flags of a build apply to that.`,
		Example: `  imgbuild verify site --key cosign.pub
  imgbuild verify https://example.com/v1.2.0 --key cosign.pub --rebuild`,
		Args: cobra.ExactArgs(1),
	}
	build, flags := addBuildFlags(cmd), cmd.Flags()
	flags.Lookup("rebuild").Usage = "build the release again, and compare the bytes"
	flags.Lookup("out").Usage, flags.Lookup("out").DefValue = "keep what --rebuild builds in `DIR`", ""
	flags.Lookup("suite").Hidden = true // each lock names its own
	keyRef := flags.String("key", "", "trust the public key in `FILE`, or in env://NAME")
	recipes := flags.StringArray("recipe", nil, "rebuild an image from the recipe in `FILE`; may be repeated")
	asJSON := flags.Bool("json", false, "print the report as JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *keyRef == "" {
			return cli.Usagef("--key needs the publisher's public key")
		}
		key, err := release.LoadKey(*keyRef)
		if err != nil {
			return err
		}
		r, err := release.Open(cmd.Context(), args[0], key)
		if err != nil {
			return err
		}
		if err := r.Verify(cmd.Context()); err != nil {
			return err
		}
		report := verifyReport{Key: key.Fingerprint(), Manifest: r.Manifest}
		if build.rebuild {
			options := publish.RebuildOptions{Recipes: *recipes, Size: build.size, Work: build.work, Source: &build.source}
			if flags.Changed("out") {
				options.Out = build.out
			}
			if report.Rebuilt, err = publish.Rebuild(cmd.Context(), r, options); err != nil {
				return err
			}
		}
		if *asJSON {
			return cli.PrintJSON(cmd, report)
		}
		_, err = fmt.Fprint(cmd.OutOrStdout(), report)
		return err
	}
	root.AddCommand(cmd)
}

func (r verifyReport) String() string {
	text := fmt.Sprintf("Release %s is signed by the key %.16s, and its %d assets are intact.\n", r.Manifest.Version, r.Key, len(r.Manifest.Assets))
	if len(r.Rebuilt) > 0 {
		text += "Its locks give the same bytes: " + strings.Join(r.Rebuilt, ", ") + ".\n"
	}
	return text
}
