#!/bin/sh
# An ACP agent that ends each turn at once, and says nothing.
while IFS= read -r line; do
	id=${line#*\"id\":} id=${id%%,*}
	printf '{"jsonrpc":"2.0","id":%s,"result":{"protocolVersion":1,"sessionId":"s","stopReason":"end_turn"}}\n' "$id"
done
