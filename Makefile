# "make demo" and "make test" each install what they lack. They need Go.

export PATH := $(CURDIR)/.tools/bin:$(PATH):/usr/sbin:/sbin
go_build := CGO_ENABLED=0 go build -trimpath -buildvcs=false

soak_tests := ^Test(Fault|Floods|InstallFrom|InstallWith|TheManualsCommands|AgentExamples)

.PHONY: help build images demo quick test soak bench lint docs tools clean

help: ## List the targets
	@grep -h '^[a-z-]*:.*## ' $(MAKEFILE_LIST) | sed 's/:.*## /\t/' | expand -t 18

build: ## Build the three programs into bin
	$(go_build) -o bin/ ./cmd/imgbuild ./cmd/runtime
	GOOS=linux GOARCH=amd64 $(go_build) -ldflags='-s -w -buildid=' -o bin/ ./cmd/guest-agent

demo: build ## Build the images, and run a command in a guest
	@scripts/tools.sh run
	bin/imgbuild all
	bin/runtime boot --images dist -- python3 -c 'print(6*7)'

images: build ## Build every image into dist
	bin/imgbuild all
	bin/imgbuild rootfs --gui

quick: ## Run the short tests under the race detector; needs a C compiler
	CGO_ENABLED=1 go test -short -race ./...

test: tools images ## Run every test
	CGO_ENABLED=0 HATCHERY_TEST_BIN='$(CURDIR)/bin' go test -trimpath -count=1 -timeout 80m ./...

soak: tools images ## Run the faults for longer, with a new seed, and the slowest journeys
	CGO_ENABLED=0 HATCHERY_TEST_BIN='$(CURDIR)/bin' HATCHERY_TEST_SOAK=1 HATCHERY_TEST_SEED=$${HATCHERY_TEST_SEED:-$$(date +%s)} \
		go test -trimpath -count=1 -timeout 3h -v -run '$(soak_tests)' ./acceptance ./release ./rootfs ./runtime/conformance

bench: tools images ## Time everything beside its peer; needs root, and an idle machine
	CGO_ENABLED=0 go run -trimpath ./bench/build $(BENCH)
	CGO_ENABLED=0 go run -trimpath ./runtime/bench $(BENCH)

lint: tools ## Check the code for both systems, and the workflows
	for system in linux windows; do \
		export CGO_ENABLED=0 GOFLAGS="$$(go env GOFLAGS) -trimpath" GOOS=$$system; \
		go vet ./... && golangci-lint run ./... || exit; \
	done
	actionlint
	go mod tidy -diff

docs: ## Write the command reference from the programs' help
	UPDATE=1 go test ./cmd/imgbuild ./cmd/runtime -run '^TestReference$$' -count=1

tools: ## Install what the tests need
	@scripts/tools.sh test

clean: ## Delete what was built here
	rm -rf bin dist .tools

include release.mk
