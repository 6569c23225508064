# sh as.sh serve          is a session that runs what it is given.
# sh as.sh NAME COMMAND…  runs a command in that session, and passes on its output and status.
if [ "$1" = serve ]; then
	while read -r job; do
		sh "$job/command" >"$job/output" 2>&1 </dev/null
		echo $? >"$job/status"
	done
	exit
fi
session=$1 job=$(mktemp -d)
shift
for arg; do
	printf "'%s' " "$(printf %s "$arg" | sed "s/'/'\\\\''/g")"
done >"$job/command"
mkfifo "$job/status"
berth type "$session" "$job" --enter
read -r status <"$job/status"
cat "$job/output"
exit "$status"
