#!/bin/sh
# An ACP agent that asks for permission to do $ASK at each prompt. It appends what it hears to ./heard.
say() { printf '{"jsonrpc":"2.0",%s}\n' "$1"; }
hear() { IFS= read -r line && printf '%s\n' "$line" >>heard; }
options='[{"optionId":"yes","name":"Allow","kind":"allow_once"},{"optionId":"no","name":"Deny","kind":"reject_once"}]'

while hear; do
	id=${line#*\"id\":} id=${id%%,*}
	case $line in
	*'"initialize"'*) result='{"protocolVersion":1}' ;;
	*session/new*) result='{"sessionId":"s"}' ;;
	*)
		say '"id":"q","method":"session/request_permission","params":{"sessionId":"s","toolCall":{"toolCallId":"t","title":"'"$ASK"'"},"options":'"$options"'}'
		hear
		result='{"stopReason":"end_turn"}'
		;;
	esac
	say '"id":'"$id"',"result":'"$result"
done
