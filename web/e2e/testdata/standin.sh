#!/bin/bash
# Stands in for Claude Code under --agent claude: it draws the same box and dialog, and calls the same hooks.
# It runs $FIRST, which may call reply, and prints $SAY. With $BUSY it is in a turn. With $ASK, or once a line is typed, it asks
# for permission to run that command, and runs it on the answer 1.
rule=$(printf '─%.0s' {1..36})
hook() { berth call agent.hook "{\"event\":\"$1\",\"pid\":$$,\"conversation\":\"c\",\"tool\":\"Bash\"}" >/dev/null; }
reply() { berth reply "$(berth inbox --wait --json | grep -oP '"(id|messageId)": *"\K[^"]+' | head -1)" "$1"; }
clean() { printf '\e[H\e[2J%b\n' "$SAY"; }

eval "${FIRST:-}" >/dev/null
while :; do
	footer='esc to interrupt'
	if [ -n "${ASK:-}" ]; then
		clean
		printf '%s\n Bash command\n   %s\n Do you want to proceed?\n ❯ 1. Yes\n   2. No, and say what to do differently\n Esc to cancel\n' "$rule" "$ASK"
		hook PermissionRequest
		read -rsn1 answer || exit
		if [ "$answer" = 1 ]; then SAY=$(eval "$ASK" 2>&1); else SAY=Refused; fi
		hook PostToolBatch
	elif [ -n "${BUSY:-}" ]; then
		hook UserPromptSubmit
	else
		footer='? for shortcuts'
		berth call agent.hook '{"event":"ToolsListed"}' >/dev/null
	fi
	clean
	printf '%s\n❯ \n%s\n  %s\e[2A\e[3G' "$rule" "$rule" "$footer"
	read -r ASK || exit
done
