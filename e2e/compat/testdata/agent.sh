# An ACP agent that repeats each prompt.
exec jq -c --unbuffered '
	def answer(result): {jsonrpc, id, result: result};
	if .method == "initialize" then answer({protocolVersion: 1})
	elif .method == "session/new" then answer({sessionId: "only"})
	elif .method == "session/prompt" then
		{jsonrpc, method: "session/update", params: {sessionId: "only", update: {
			sessionUpdate: "agent_message_chunk", content: {type: "text", text: "You said: \(.params.prompt[0].text)"}}}},
		answer({stopReason: "end_turn"})
	else empty end'
