package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hatchery/hatchery/internal/bytesize"
	"github.com/hatchery/hatchery/runtime/sandbox"
)

func init() {
	var options sandbox.PullOptions
	cmd := reporting(&cobra.Command{
		Use:   "pull",
		Short: "Fetch and verify the newest release of the guest images",
		Long: `Fetch the newest release of the guest images, and check its signature. The first
boot does this by itself; later boots use no network until you pull again. Only
what has changed is downloaded, and running guests are not disturbed.

Later boots keep to the --from and --key given here, unless their config names
a release.`,
		Example: `  runtime pull
  runtime pull --from https://example.com/images --key cosign.pub
  runtime pull --gui --out C:\images`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			host, err := openHost()
			if err != nil {
				return err
			}
			pulled, err := host.Pull(cmd.Context(), options)
			if err != nil {
				return err
			}
			return report(cmd, pulled, func(w io.Writer) {
				printPulled(w, pulled)
				if options.Out != "" {
					printOpenShrimpSettings(w, pulled.Files)
				}
			})
		},
	})
	flags := cmd.Flags()
	flags.StringVar(&options.From, "from", "", "fetch the release at this `URL`, or in this directory")
	flags.StringVar(&options.Key, "key", "", "trust the public key in this `FILE`, or in env://NAME")
	flags.StringVar(&options.Image, "image", "base", "fetch the root filesystem of this `NAME`")
	flags.BoolVar(&options.GUI, "gui", false, "fetch the desktop image instead; with --out, as well")
	flags.StringVar(&options.Out, "out", "", "also write the plain images to this `DIR`, for OpenShrimp or --images")
	flags.BoolVar(&options.AllowOlder, "allow-older", false, "let the release replace a newer one")
	root.AddCommand(cmd)
}

func printPulled(w io.Writer, p *sandbox.Pulled) {
	if p.Changed {
		fmt.Fprintf(w, "Pulled release %s: %s downloaded, %s reused.\n", p.Version, bytesize.Format(p.Downloaded), bytesize.Format(p.Reused))
	} else {
		fmt.Fprintf(w, "Release %s is up to date.\n", p.Version)
	}
	for _, f := range p.Files {
		fmt.Fprintf(w, "  %s\t%s\t%s\n", f.Name, bytesize.Format(f.Size), f.Path)
	}
}

func printOpenShrimpSettings(w io.Writer, files []sandbox.Image) {
	fmt.Fprintln(w, "\nFor OpenShrimp, set:")
	for _, f := range files {
		switch {
		case f.Name == "initrd.img":
			fmt.Fprintf(w, "  in its environment\tOPENSHRIMP_HCS_INITRD=%s\n", f.Path)
		case strings.HasSuffix(f.Name, ".vhdx") && !strings.HasSuffix(f.Name, "-gui.vhdx"):
			fmt.Fprintf(w, "  in a context's sandbox\tbase_image: '%s'\n", strings.ReplaceAll(f.Path, "'", "''"))
		}
	}
}
