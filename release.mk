# The steps of a release. The workflow runs them one by one, and "make release"
# runs all but the upload. docs/releases.md has the details.
#
#   RELEASE_VERSION   the tag, such as v1.2.0
#   RELEASE_URL       where the released runtime looks for images
#   COSIGN_KEY        the text of cosign.key
#   COSIGN_PASSWORD   its password
#
# Recipes read these from the environment, so that no value is parsed as code.

RELEASE_DIR ?= dist/release
GH ?= gh

release_module := github.com/hatchery/hatchery
release_bin := $(RELEASE_DIR)/hatchery-linux-amd64
release_go := CGO_ENABLED=0 GOARCH=amd64 go build -trimpath -buildvcs=false
release_stamp = -s -w -buildid= \
	-X $(release_module)/internal/version.stamped=$$RELEASE_VERSION \
	-X $(release_module)/runtime/internal/releases.stampedURL=$$RELEASE_URL \
	-X $(release_module)/runtime/internal/releases.stampedKey=$$(sed '/^-----/d' $(RELEASE_DIR)/cosign.pub | tr -d '\n')
# The released runtime, in a project and with a store that hold nothing else.
release_trial = rm -rf $(RELEASE_DIR)/trial && mkdir -p $(RELEASE_DIR)/trial/project && cd $(RELEASE_DIR)/trial/project && \
	export HATCHERY_HOME="$$PWD/../store" XDG_CONFIG_HOME="$$PWD/../config" HATCHERY_IMAGES= PATH="$$PWD/../../hatchery-linux-amd64:$$PATH"
release_require = for name in $(1); do \
		test -n "$$(printenv $$name)" || { echo "$$name is not set: see docs/releases.md" >&2; exit 1; }; \
	done

release_steps := release-check release-key release-binaries release-images release-reproduce release-boot release-sign release-verify
.PHONY: release $(release_steps) release-upload release-figures

release: ## Build, prove and sign a release in dist/release/assets
	@for step in $(release_steps); do $(MAKE) --no-print-directory $$step || exit; done

release-check:
	@$(call release_require,COSIGN_KEY COSIGN_PASSWORD RELEASE_VERSION RELEASE_URL)
	@printenv RELEASE_VERSION | grep -Eqx 'v?[0-9][0-9A-Za-z.+-]{0,63}' || { echo "RELEASE_VERSION is not a version such as v1.2.0" >&2; exit 1; }

release-key:
	mkdir -p $(RELEASE_DIR)
	$(release_go) -o $(RELEASE_DIR)/imgbuild ./cmd/imgbuild
	$(RELEASE_DIR)/imgbuild pubkey --key env://COSIGN_KEY > $(RELEASE_DIR)/cosign.pub

release-binaries:
	@$(call release_require,RELEASE_VERSION RELEASE_URL)
	test -s $(RELEASE_DIR)/cosign.pub
	rm -rf $(RELEASE_DIR)/hatchery-*
	for os in linux windows; do \
		dir=$(RELEASE_DIR)/hatchery-$$os-amd64; \
		GOOS=$$os $(release_go) -ldflags="$(release_stamp)" -o $$dir/ ./cmd/imgbuild ./cmd/runtime && \
		GOOS=linux $(release_go) -ldflags='-s -w -buildid=' -o $$dir/ ./cmd/guest-agent && \
		cp LICENSE $$dir || exit; \
	done
	cd $(RELEASE_DIR) && export TZ=UTC LC_ALL=C && \
		chmod -R u=rwX,go=rX hatchery-* && find hatchery-* -exec touch -t 200001010000 {} + && \
		tar --sort=name --owner=0 --group=0 --numeric-owner -czf hatchery-linux-amd64.tar.gz hatchery-linux-amd64 && \
		zip -qX hatchery-windows-amd64.zip hatchery-windows-amd64/*

release-images:
	rm -rf $(RELEASE_DIR)/images
	$(release_bin)/imgbuild all --out $(RELEASE_DIR)/images
	$(release_bin)/imgbuild rootfs --gui --out $(RELEASE_DIR)/images

release-reproduce:
	rm -rf $(RELEASE_DIR)/again
	$(release_bin)/imgbuild all --gui --rebuild --locks $(RELEASE_DIR)/images --out $(RELEASE_DIR)/again
	diff -rq $(RELEASE_DIR)/images $(RELEASE_DIR)/again
	rm -rf $(RELEASE_DIR)/again

release-boot:
	$(release_trial) && test "$$(runtime --images ../../images boot -- python3 -c 'print(6*7)')" = 42
	rm -rf $(RELEASE_DIR)/trial

release-sign:
	rm -rf $(RELEASE_DIR)/assets
	$(release_bin)/imgbuild release --in $(RELEASE_DIR)/images --out $(RELEASE_DIR)/assets \
		--key env://COSIGN_KEY --version "$$RELEASE_VERSION" --attach $(RELEASE_DIR)/cosign.pub \
		--attach $(RELEASE_DIR)/hatchery-linux-amd64.tar.gz --attach $(RELEASE_DIR)/hatchery-windows-amd64.zip

# The pull is given no key, which proves the one that is stamped in.
release-verify:
	$(release_bin)/imgbuild verify $(RELEASE_DIR)/assets --key $(RELEASE_DIR)/cosign.pub
	$(release_trial) && runtime pull --from ../../assets
	rm -rf $(RELEASE_DIR)/trial

# A pre-release never becomes the "latest" one that runtimes pull.
release-upload:
	case "$$RELEASE_VERSION" in *-*) kind=--prerelease;; *) kind=;; esac; \
		$(GH) release create "$$RELEASE_VERSION" --verify-tag --generate-notes $$kind $(RELEASE_DIR)/assets/*

release-figures: ## Measure releases and updates of the images in dist
	go test ./release -run '^$$' -bench Figures -benchtime 1x -timeout 1h
