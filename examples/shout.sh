#!/bin/sh
# Answers each request with its text in capitals, until it is sent "bye".
#
#	berth run -d --name shout -- examples/shout.sh
#
# It needs jq.
set -eu

while :; do
	message=$(berth inbox --wait --limit 1 --json)
	field() { printf '%s\n' "$message" | jq -r ".[0].$1"; }

	if [ "$(field kind)" = request ]; then
		field text | tr '[:lower:]' '[:upper:]' | berth reply "$(field id)" -
	elif [ "$(field text)" = bye ]; then
		exit
	fi
done
