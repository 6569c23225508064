# Fills a home as a user would, with the berth on PATH, and leaves nothing running in it.
# It prints the commands that show what it made, one a line. They run in that order, and may change things.
# What a release lacks is left out, so every release can run this.
set -eu
exec 3>&1 >&2
view() { printf '%s\n' "$@" >&3; }
has() { berth --help | grep -q "^  $1 "; }
ends() { berth wait "$1" --timeout 60s || [ $? = "${2:-0}" ]; }
says() { berth wait "$1" --for "$2" --from 0 --timeout 60s; }

printf '[session]\nlog_limit = "1MiB"\nstop_grace = "2s"\n\n[env]\nGREETING = "hello"\n' >"$BERTH_HOME/config.toml"
mkdir work && cd work

# Sessions that exited, were stopped, ran twice and were lost.
berth run -d --name paint --size 40x5 --trace -e COLOUR=red -- sh -c 'seq 8; printf "\033]2;title\a\033[31m%s\033[m %s 世界\n" $COLOUR $GREETING; exit 3'
ends paint 3
berth run -d --name piped --pipe -- sh -c 'printf "out\0\377"; echo err >&2'
ends piped
berth restart piped
ends piped
berth run -d --name lost -- sh -c 'echo here; exec cat'
says lost here
berth mail pause "$(berth send lost 'For when you are back.' --json | jq -r .chainId)"
kill -9 "$(berth show lost --json | jq .holderPid)"
until [ "$(berth show lost --json | jq -r .status)" = unknown ]; do sleep 0.01; done
view 'berth ls -a --json' 'berth screen paint --scrollback --ansi' 'berth screen paint --json' 'berth logs paint' 'berth logs paint --from 9 --json' \
	'berth logs piped' 'berth logs piped --stderr' 'berth logs lost'

# An agent's conversation.
berth run -d --name agent --agent acp -- sh "$HOME/agent.sh"
berth prompt agent 'Are you there?' --wait --timeout 60s
berth stop agent
view 'berth history agent --json'

# A worktree with a commit, and with a file that has none.
git config --global user.name Ada
git config --global user.email ada@example.com
git init -q --template= -b main repo
(cd repo && echo one >file && git add file && git commit -qm first)
berth run -d --name branch --cwd repo --worktree -- sh -c 'echo two >>file; git commit -qam second; echo new >untracked'
ends branch
berth project add site --dir repo
view 'berth diff branch' 'berth project ls --json'

# Mail that was answered, that is unread, and that waits for its reply.
berth run -d --name peer --pipe -- sh -c 'while read -r line; do eval "$line"; done'
asked=$(berth send peer 'Which port?' --request --op ask --json | jq -r '.results[0].id')
berth type peer "berth inbox; berth reply $asked 8080; berth send owner 'May I?' --request --path notes.md; echo sent" --enter
says peer '(?m)^sent'
berth send peer 'Unread.' --subject Later
berth stop peer
berth mail settings --max-hops 7
view 'berth mail ls --all --json' "berth mail show $asked --json" 'berth mail settings --json'

if has sandbox; then
	berth secret set TOKEN hunter2
	berth sandbox create box --secret TOKEN --allow example.com:443 --mail-to peer
	berth sandbox exec box -- sh -c 'mkdir tools; echo kept >tools/kept; echo gone >gone; printf "#!/bin/sh\necho ran\n" >run; chmod 750 run; ln -s tools/kept link'
	berth sandbox snapshot box base
	berth sandbox create job --from base
	berth sandbox exec job -- sh -c 'rm -r gone tools; mkdir tools; echo own >tools/own'
	mkdir app && echo one >app/edited && echo old >app/deleted
	berth sandbox create copy --cow --dir app
	berth sandbox exec copy -- sh -c 'echo two >>edited; rm deleted'
	berth run -d --name inside --in box -- cat link
	ends inside
	berth sandbox stop box job copy
	view 'berth sandbox ls --json' 'berth template ls --json' 'berth secret ls --json' 'berth screen inside' 'berth sandbox diff copy'
fi

if has issue; then
	berth company add other --description 'A second company'
	berth skill add review --body 'Read the diff.'
	berth goal add 'Ship it'
	berth agent add coder --skill review -- sh -c 'berth issue comment "$BERTH_ISSUE" Done.; berth issue edit "$BERTH_ISSUE" --status done'
	berth agent add helper --reports-to coder -- true
	berth issue add 'Fix the header' --body 'See https://example.com/1.' --project site --goal 'Ship it' --label bug --assign coder
	berth runs wait "$(berth runs ls --json | jq -r '.[0].id')"
	berth agent pause coder
	berth issue add Publish --parent BER-1 --blocked-by BER-1 --assign coder
	berth document put BER-2 plan first --title Plan
	berth document put BER-2 plan second
	attached=$(berth attachment add BER-2 repo/file)
	berth issue ask BER-2 'Which way?' --option left --option right
	berth approval add Deploy --issue BER-2
	berth routine add 'Audit {{area}}' --assign coder --var area=db --cron '0 3 29 2 *' --status paused
	berth routine add Tidy --assign coder
	berth routine run Tidy
	berth call conversation.add '{"agentId": "helper"}'
	berth member add grace --role viewer
	berth invite add linus
	berth grant add grace tasks:assign
	berth policy set agent coder --protected
	for noun in company skill goal agent issue label runs workspace interaction approval routine member invite grant policy; do view "berth $noun ls --json"; done
	for issue in BER-1 BER-2; do view "berth call issue.overview '{\"id\": \"$issue\"}'"; done
	view 'berth call conversation.list' 'berth issue summary BER-1 --subtree --json' 'berth document log BER-2 plan --json' \
		'berth document show BER-2 plan --revision 1' "berth attachment get $attached" 'berth routine runs Tidy --json' 'berth pending --all --json' 'berth audit --json'
fi

if has web; then
	berth web --listen 127.0.0.1:0 --no-open
	berth web stop
fi

if has plugin; then
	mkdir plugin notes
	cat >plugin/manifest.json <<-'END'
		{"id": "acme.notes", "apiVersion": 1, "version": "1.0.0", "displayName": "Notes", "description": "Passes calls on.", "author": "Acme", "categories": ["workspace"],
		 "capabilities": ["plugin.state.read", "plugin.state.write", "events.subscribe", "jobs.schedule", "metrics.write", "local.folders", "environment.drivers.register"],
		 "entrypoints": {"worker": "worker"}, "instanceConfigSchema": {"type": "object"},
		 "jobs": [{"jobKey": "sweep", "displayName": "Sweep", "schedule": "0 3 29 2 *"}],
		 "localFolders": [{"folderKey": "notes", "displayName": "Notes"}],
		 "environmentDrivers": [{"driverKey": "acme", "kind": "sandbox_provider", "displayName": "Acme", "configSchema": {"type": "object"}}]}
	END
	# An action's key is a method of the host, which the worker calls with the action's "with".
	cat >plugin/worker <<-'END'
		#!/bin/sh
		while read -r call; do
			answer='{"result": {"ok": true, "status": "ok", "supportedMethods": ["environmentValidateConfig", "environmentAcquireLease", "environmentExecute"]}}'
			case $call in *'"performAction"'*)
				printf %s "$call" | jq -c '{jsonrpc, id: "own", method: .params.key, params: .params.params.with, paperclipInvocationId: .paperclipInvocation.id}'
				read -r answer
			esac
			printf %s "$call" | jq -c --argjson answer "$answer" 'select(.id != null) | $answer + {jsonrpc, id}'
			case $call in *'"shutdown"'*) exit; esac
		done
	END
	chmod +x plugin/worker
	berth plugin install plugin --yes --trusted
	berth plugin config acme.notes '{"colour": "blue"}'
	berth plugin folder acme.notes notes notes
	berth plugin action acme.notes state.set '{"with": {"scopeKind": "instance", "stateKey": "note", "value": {"text": "Friday"}}}'
	berth plugin action acme.notes entities.upsert '{"with": {"entityType": "page", "scopeKind": "instance", "externalId": "1", "title": "Home", "data": {"n": 1}}}'
	berth plugin action acme.notes events.subscribe '{"with": {"eventPattern": "goal.updated"}}'
	berth plugin action acme.notes metrics.write '{"with": {"name": "notes", "value": 1}}'
	berth plugin action acme.notes localFolders.configure "$(berth company ls --json | jq '{with: {companyId: .[0].id, folderKey: "notes", path: "\(env.PWD)/notes"}}')"
	berth plugin job acme.notes sweep
	berth environment add cloud acme
	berth plugin disable acme.notes
	view 'berth plugin ls --json' 'berth plugin config acme.notes --json' 'berth plugin records acme.notes --kind metric --json' 'berth environment ls --json'
fi

view "berth events --json | head -n $(berth events --json | wc -l)"

# What is stored must work too.
view 'berth inbox --json | jq "map({id, from, kind, text, paths})"' "berth send peer 'Which port?' --request --op ask --json" \
	'berth restart paint >/dev/null; berth wait paint >/dev/null; echo $?; berth logs paint' \
	'berth restart --lost >/dev/null && berth type lost again --enter && berth wait lost --for "(?s)here.*here" --from 0 >/dev/null'
if has sandbox; then
	view "berth sandbox exec box -- sh -c 'echo \$TOKEN; cat link; ./run; stat -c %a run'" "berth sandbox exec job -- sh -c 'find . | sort'" \
		'berth sandbox create new --from base >/dev/null && berth sandbox exec new -- cat gone' 'berth sandbox apply copy >/dev/null && grep -r . work/app'
fi
if has issue; then view 'berth issue add Next'; fi
if has plugin; then
	view 'berth plugin enable acme.notes >/dev/null' "berth plugin action acme.notes state.get '{\"with\": {\"scopeKind\": \"instance\", \"stateKey\": \"note\"}}'" \
		"berth plugin action acme.notes entities.list '{\"with\": {}}'" "berth plugin jobs acme.notes --json"
fi
berth daemon stop
