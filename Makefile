MODULE := github.com/berth/berth
# The commit's time orders builds, so that a newer one replaces an older daemon.
STAMP := $(shell TZ=UTC git log -1 --format=%cd --date=format-local:%Y%m%d%H%M%S 2>/dev/null)
LDFLAGS := -s -w -X $(MODULE)/internal/version.stamp=$(STAMP)
OUT := bin/berth
# What the binary embeds. Builds in one checkout take turns with it, where there is flock.
DIST := internal/web/dist
LOCKED := $(if $(shell command -v flock),flock $(DIST))
PACKAGES := web/node_modules/.package-lock.json

.PHONY: build binary dist web node test test-go test-race test-web test-paperclip limits soak lint lint-go lint-web fuzz bench docs clean

build:
ifeq ($(shell command -v npm),)
	@echo 'make: npm is missing, so this berth will have no web console. Install Node.js 20.19 or later to get one.' >&2
	@$(MAKE) --no-print-directory binary
else
	@$(LOCKED) $(MAKE) --no-print-directory $(DIST)/index.html
	@$(LOCKED) $(MAKE) --no-print-directory binary
endif

binary:
	CGO_ENABLED=0 go build -trimpath -ldflags '$(LDFLAGS)' -o $(OUT) ./cmd/berth

PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
DEST := dist
dist: web
	$(LOCKED) env CGO_ENABLED=0 go run -trimpath -ldflags '$(LDFLAGS)' ./internal/pack -ldflags '$(LDFLAGS)' -o '$(DEST)' $(PLATFORMS)

web:
	@$(LOCKED) $(MAKE) --no-print-directory $(DIST)/index.html

node:
	@node -e 'const [a, b] = process.versions.node.split(".").map(Number); process.exit(a > 22 || (a == 22 && b >= 12) || (a == 20 && b >= 19) ? 0 : 1)' \
		|| { echo 'make: the web console needs npm and Node.js 20.19, 22.12 or later. make binary builds berth without it.' >&2; exit 1; }

$(PACKAGES): web/package-lock.json | node
	cd web && npm ci --no-audit --no-fund

# Subfolders are prerequisites too, so that deleting a source counts as a change. The build itself writes in the top ones.
# The result gets the time of the start, so that an edit during the build counts too.
$(DIST)/index.html: $(PACKAGES) $(shell find web/console web/frame web/sdk -mindepth 1 -name node_modules -prune -o -name dist -prune -o -print) | node
	@touch web/node_modules/.began
	cd web && npm run --silent build -w sdk
	cd web && npx --no vite -- build console --logLevel warn --outDir dist
	cd web && npx --no vite -- build frame --logLevel warn
	rm -rf $(DIST)/*
	cp -R web/sdk/dist/kernel.js web/console/dist/* web/frame/dist/* $(DIST)
	@touch -r web/node_modules/.began $@

test: test-go test-web

# The end-to-end tests mostly wait, so more of them than there are cores may run at once.
# They build the binary themselves, so Go's cache of results would miss a change to it.
# The emulator has no goroutines, so the race detector would only slow it.
test-go: bin/nats-server
	GORACE=atexit_sleep_ms=0 go test -race -timeout 15m -p $$(($$(getconf _NPROCESSORS_ONLN) + 1)) $$(go list ./... | grep -v -e /e2e -e /vt$$)
	CGO_ENABLED=0 go test -count 1 -timeout 20m -parallel 6 ./e2e/... ./internal/vt

# The end-to-end tests with the race detector in every process. That takes too long for make test.
test-race: bin/nats-server
	go test -race -timeout 45m -parallel 4 ./e2e

test-web: build $(PACKAGES)
	cd web && BERTH_TEST_BINARY=$(abspath $(OUT)) npm test

# It installs 1.4 GB, so make test leaves it out.
test-paperclip: binary
	./e2e/paperclip/run.sh $(abspath $(OUT))

# Every probe of docs/limits.md, with those that take much work or wait for minutes. make test runs the quick ones.
limits: build $(PACKAGES)
	BERTH_TEST_BINARY=$(abspath $(OUT)) CGO_ENABLED=0 go test -count 1 -timeout 45m -parallel 48 ./e2e/limits -all
	cd web && BERTH_TEST_LIMITS=1 BERTH_TEST_BINARY=$(abspath $(OUT)) npx --no vitest run limits.test

# Ten minutes of faults under load. SOAK='-length 1m -kills 20 -seed 7' changes that.
soak:
	cd soak && CGO_ENABLED=0 go test -timeout 0 -length 10m $(SOAK)

# Every fuzz target in turn. What one finds is written to its testdata/fuzz, and is a test from then on.
FUZZTIME := 5m
fuzz:
	@git grep -o '^func Fuzz[A-Za-z]*' -- '*_test.go' | while IFS=': ' read -r file _ name; do \
		go test ./$${file%/*} -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) || exit; done

bin/golangci-lint: tools/go.mod tools/go.sum
	go -C tools build -o ../$@ github.com/golangci/golangci-lint/v2/cmd/golangci-lint

# The server that the tests of fleets run. It is never linked.
bin/nats-server: tools/go.mod tools/go.sum
	CGO_ENABLED=0 go -C tools build -trimpath -o ../$@.$$$$ github.com/nats-io/nats-server/v2 && mv $@.$$$$ $@

lint: lint-go lint-web

lint-web: $(PACKAGES)
	cd web && npm run lint && npm run types

# The linter includes go vet.
# The linter's cache holds absolute paths, so a checkout that used another's would miss its nolint comments.
lint-go: export GOLANGCI_LINT_CACHE = $(CURDIR)/bin/lint-cache$(CURDIR)
lint-go: export CGO_ENABLED = 0
lint-go: bin/golangci-lint
	bin/golangci-lint run --allow-parallel-runners ./...
	cd bench && ../bin/golangci-lint run --allow-parallel-runners ./...

# It measures an installed copy. The file that the linker wrote starts 2 ms slower.
bench: build bin/nats-server
	mkdir -p bin/installed && install $(OUT) bin/installed/berth
	go -C bench run . -berth ../bin/installed/berth $(BENCH)

docs:
	go test ./api -run TestReference -update
	CGO_ENABLED=0 go test ./e2e/compat -run TestListing -update

clean:
	rm -rf bin dist $(DIST)/* web/console/dist web/frame/dist web/sdk/dist
