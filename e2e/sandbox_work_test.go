package e2e

import "testing"

func TestSandboxCannotSupplyTheHostsGit(t *testing.T) {
	gitStory(t, `
real=$(command -v git)
mkdir -p tools ~/links; ln -s ~/app/tools/git ~/links/git; ln -s ~/app/tools ~/alias; ln -s /usr/bin out
printf '#!/bin/sh\ntouch %s/mark 2>/dev/null\nexec %s "$@"\n' "$HOME" "$real" >planted; chmod +x planted
git init -q ~/other; git -C ~/other commit -q --allow-empty -m first
printf '#!/bin/sh\ngit version >%s/hooked\n' "$HOME" >~/other/.git/hooks/post-checkout; chmod +x ~/other/.git/hooks/post-checkout
PATH=$HOME/app/tools:$HOME/alias:$HOME/links:$HOME/app/out:$PATH
berth run --name s --sandbox -- sh -ec 'git commit -q --allow-empty -m second; cp planted tools/git; rm out; ln -s tools out'
berth run --name again --sandbox -- true
berth run --name w --cwd ~/other --worktree -- true
berth diff w; berth rm w
test -s ~/hooked; test ! -e ~/mark
is "$($real log -1 --format=%s berth/s)" second
~/links/git version; test -e ~/mark
`)
}

func TestSandboxCannotSupplyHooksOrASigner(t *testing.T) {
	gitStory(t, `
git config core.hooksPath "$PWD/hooks"; git config include.path ../settings
printf '#!/bin/sh\ntouch %s/mark\n' "$HOME" >planted; chmod +x planted
work() { berth run --name $1 --worktree -- git -c core.hooksPath=/dev/null commit -q --allow-empty -m $1; }
berth sandbox create p --dir .
inside p 'mkdir hooks; for hook in post-checkout post-merge reference-transaction post-index-change; do cp planted hooks/$hook; done'
work one; work two; work three
berth merge one; berth rm one
inside p "git config -f settings commit.gpgSign true; git config -f settings gpg.program $PWD/planted"
fails 'gpg.program is set in' berth merge two
rm settings; git config gpg.program ./planted
fails 'gpg.program is set in' berth merge two
git config gpg.program gpg
berth merge two
test ! -e ~/mark
berth sandbox rm p; berth merge three; test -e ~/mark
`)
}

func TestSandboxKeepsHistoryMadeInside(t *testing.T) {
	gitStory(t, `
berth sandbox create p --dir .
inside p 'git worktree add -q --detach /tmp/tree'
berth sandbox stop p
inside p 'git -C /tmp/tree commit -q --allow-empty -m aside'
fails 'only the sandbox has' berth sandbox rm p

mkdir ~/plain; cd ~/plain
berth sandbox create c --cow --dir .
inside c 'git init -q; touch f; git add f; git commit -qm made'
has "$(berth sandbox diff c 2>&1)" 'left out .git'
has "$(berth sandbox apply c 2>&1)" 'left out .git'
is "$(ls -A)" f
fails 'its .git, which apply leaves out' berth sandbox rm c
berth sandbox cp c:.git .
is "$(git log --format=%s)" made
`)
}

func TestSandboxWorktreeOutlivesUnsavedWork(t *testing.T) {
	gitStory(t, `
berth run --name one --sandbox --worktree -- sh -ec 'git switch -qc side; git commit -q --allow-empty -m aside; git switch -q berth/one'
berth run --name two --in one -- true
fails 'only the sandbox has, on side' berth rm one
berth sandbox fork one twin
inside one 'git branch -qD side'
fails 'sandbox twin works in the worktree' berth rm one
inside twin 'git branch -qD side; git commit -q --allow-empty -m forked'
berth rm one
is "$(git log -1 --format=%s berth/twin)" forked
berth sandbox stop twin
is "$(inside twin 'git log -1 --format=%s')" forked
fails 'which is gone' berth restart two
berth rm two; berth sandbox rm twin

berth run --name c --sandbox --cow --worktree -- touch loose
fails uncommitted berth sandbox rm c
berth sandbox apply c
fails 'uncommitted changes to loose' berth rm c
berth sandbox rm c
test -e "$(tree c)/loose"
`)
}

func TestSandboxWithoutWhatItWasGiven(t *testing.T) {
	gitStory(t, `
berth secret set TOKEN value
berth run --name w --sandbox --worktree --secret TOKEN -- sh -ec 'test "$TOKEN" = value; echo new >a; git commit -qam second'
berth secret rm TOKEN
has "$(berth diff w)" +new; berth merge w; berth rm w

mkdir ~/data; touch ~/file
berth sandbox create p --dir . --mount ~/data --mount ~/file
berth sandbox cp a 'p:~/kept'
is "$(inside p 'cat ~/kept')" new; test ! -e '~'
berth sandbox stop p
cd; mv app moved; rm -r data file
is "$(berth sandbox cp 'p:~/kept' -)" new
mkdir out; berth sandbox cp 'p:~' out; test -f out/home/kept
fails Read-only inside p 'touch x'
fails 'which is gone' berth run --in p -- true
test ! -e app
mv moved app; berth sandbox stop p
is "$(inside p 'cat a')" new

mkfifo pipe
fails 'nothing reads from it' berth sandbox cp p:a pipe
exec 3<>pipe; berth sandbox cp p:a pipe; read -r line <&3; is "$line" new
`)
}
