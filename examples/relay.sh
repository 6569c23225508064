#!/bin/sh
# Has the session "shout" answer each argument, and passes the answers on to the owner.
#
#	berth run -d --name relay -- examples/relay.sh hello world
#	berth wait relay && berth inbox
#
# It needs jq.
set -eu

for text in "$@"; do
	berth send --request shout -- "$text"
done

# One message comes for each request: its reply, or berth's notice that there is none.
for _ in "$@"; do
	berth inbox --wait --limit 1 --json | jq -r '.[0] | "\(.from): \(.text)"' | berth send owner -
done
berth send shout bye
