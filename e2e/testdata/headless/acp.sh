#!/bin/sh
# An ACP agent with what the SDK's example lacks. It appends what it hears to ./heard.
set -eu

say() { printf '{"jsonrpc":"2.0",%s}\n' "$1"; }
update() { say '"method":"session/update","params":{"sessionId":"s1","update":{"sessionUpdate":"'"$1"'",'"$2"'}}'; }
chunk() { update agent_message_chunk '"content":{"type":"text","text":"'"$1"'"}'; }
result() { say '"id":'"$id"',"result":'"$1"; }
hear() { IFS= read -r line && printf '%s\n' "$line" >>heard; }
ask() {
	say '"id":"'"$1"'","method":"session/request_permission","params":{"sessionId":"s1","toolCall":{"toolCallId":"'"$1"'",'"$2"'},"options":[{"optionId":"y","name":"Yes","kind":"allow_once"},{"optionId":"n","name":"No","kind":"reject_once"}]}'
}

echo "a banner"
while hear; do
	id=${line#*\"id\":} id=${id%%,*}
	case $line in
	*'"initialize"'*) result '{"protocolVersion":1,"agentCapabilities":{"loadSession":true}}' ;;
	*session/new*) result '{"sessionId":"s1"}' ;;
	*session/load*)
		for _ in $(seq 3000); do chunk replayed; done
		result '{}'
		;;
	*ASK*)
		ask own '"title":"send","name":"mcp__berth__session_link_send"'
		hear
		ask a '"title":"mcp__berth__session_link_send"'
		ask b '"title":"another"'
		hear
		hear
		chunk "all "
		chunk answered
		result '{"stopReason":"end_turn"}'
		;;
	*REFUSE*) say '"id":'"$id"',"error":{"code":-32000,"message":"sign in first"}' ;;
	*DIE*) exit 7 ;;
	*)
		chunk fine
		result '{"stopReason":"end_turn"}'
		;;
	esac
done
