MODULE := github.com/berth/berth
# The commit's time orders builds, so that a newer one replaces an older daemon.
STAMP := $(shell TZ=UTC git log -1 --format=%cd --date=format-local:%Y%m%d%H%M%S 2>/dev/null)
LDFLAGS := -s -w -X $(MODULE)/internal/version.stamp=$(STAMP)

.PHONY: build test lint bench docs clean

build:
	CGO_ENABLED=0 go build -trimpath -ldflags '$(LDFLAGS)' -o bin/berth ./cmd/berth

test:
	go test -race -timeout 15m ./...

bin/golangci-lint: tools/go.mod tools/go.sum
	go -C tools build -o ../$@ github.com/golangci/golangci-lint/v2/cmd/golangci-lint

lint: bin/golangci-lint
	bin/golangci-lint run --allow-parallel-runners ./...
	cd bench && ../bin/golangci-lint run --allow-parallel-runners ./...
	go vet ./...
	go -C bench vet ./...
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go build ./...

bench: build
	go -C bench run . -berth ../bin/berth $(BENCH)

docs:
	go test ./api -run TestReference -update

clean:
	rm -rf bin
