package e2e

import (
	"context"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/need"
)

// gitStoryStart makes ~/app, a checkout with one commit, and gives a story its words.
const gitStoryStart = `
is() { [ "$1" = "$2" ] || { echo "FAILED: got '$1', want '$2'"; exit 1; }; }
has() { case "$1" in *"$2"*) ;; *) echo "FAILED: no '$2' in '$1'"; exit 1;; esac; }
lacks() { case "$1" in *"$2"*) echo "FAILED: '$2' in '$1'"; exit 1;; esac; }
fails() { want=$1; shift; if said=$("$@" 2>&1); then echo "FAILED: $* succeeded"; exit 1; fi; has "$said" "$want"; }
inside() { berth sandbox exec "$1" -- sh -ec "$2"; }
tree() { echo "$BERTH_HOME"/worktrees/$1-????????; }
listing() { (cd "$1"; find . -type f -exec cksum {} + | sort; find . | sort); }
git config --global user.name Ada; git config --global user.email ada@example.com; git config --global init.defaultBranch main
mkdir -p app/src; cd app; git init -q; echo one >a; echo two >src/b; git add -A; git commit -qm first
set -x
`

// gitStory runs a shell script as a user would.
func gitStory(t *testing.T, script string) {
	t.Parallel()
	need.Program(t, "git")
	b := berthtest.New(t)
	ctx, cancel := context.WithTimeout(t.Context(), 3*berthtest.Patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-ec", gitStoryStart+script)
	cmd.Env, cmd.Dir, cmd.WaitDelay = append(b.Env, "GIT_CONFIG_NOSYSTEM=1", "BERTH_HOME="+b.Home), b.Dir, time.Second
	if out, err := cmd.CombinedOutput(); err != nil {
		lines := strings.Split(string(out), "\n")
		t.Fatalf("%v\n%s", err, strings.Join(lines[max(0, len(lines)-25):], "\n"))
	}
}

func TestSandboxGitWorktree(t *testing.T) {
	gitStory(t, `
cd src
berth run --name w --sandbox --worktree -- sh -ec '
	test -z "$(git status --porcelain)"; test "$(git branch --show-current)" = berth/w
	echo new >c; git add c; git commit -qm second; git tag v1; git branch -f main; echo loose >d'
cd ..
is "$(git log -1 --format='%s %an %ae' berth/w)" 'second Ada ada@example.com'
is "$(git tag; git log -1 --format=%s main)" first
is "$(git -C "$(tree w)" status --porcelain)" '?? src/d'
patch=$(berth diff w); has "$patch" +new; has "$patch" +loose
fails 'uncommitted changes to src/d' berth rm w
has "$(berth merge w)" 'uncommitted changes to src/d'
is "$(cat src/c)" new

# A conflict is resolved inside, where the base has followed.
echo ours >a; git commit -qam ours
inside w 'rm d; echo theirs >../a; git commit -qam theirs'
fails 'in its sandbox' berth merge w
inside w 'git merge -q -X ours --no-edit main'
berth merge w
is "$(cat a)" theirs

# Commits made outside are followed, and never overwritten.
git -C "$(tree w)" commit -q --allow-empty -m outside
berth diff w
is "$(inside w 'git log -1 --format=%s')" outside
git -C "$(tree w)" commit -q --allow-empty -m again
inside w 'git commit -q --allow-empty -m within'
fails 'both in the sandbox and outside' berth merge w
is "$(git log -1 --format=%s berth/w)" again
inside w "git merge -q --no-edit $(git rev-parse berth/w)"
berth merge w

inside w 'git switch -qc side; git commit -q --allow-empty -m aside; git switch -q berth/w'
fails 'only the sandbox has, on side' berth rm w
inside w 'git branch -qD side'
berth rm w
is "$(git branch --format='%(refname)'; ls -A "$BERTH_HOME/worktrees" "$BERTH_HOME/sandboxes" | grep -v : | tr -d '\n')" refs/heads/main
git fsck --strict
`)
}

func TestSandboxGitRestoreAndCopy(t *testing.T) {
	gitStory(t, `
berth run --name w --sandbox --worktree -- sh -ec 'echo run >>runs; git add runs; git commit -qm run'
rm -rf "$(tree w)"
berth restart w; berth wait w
is "$(git show berth/w:runs | wc -l)" 2
berth sandbox rm w
echo late >"$(tree w)/late"
has "$(berth diff w)" +late
rm "$(tree w)/late"
berth merge w; berth rm w

berth run --name c --sandbox --cow --worktree -- sh -ec 'test -z "$(git status --porcelain)"; echo copy >a; git commit -qam copy; touch loose'
has "$(berth diff c)" +copy
berth merge c
fails uncommitted berth sandbox rm c
inside c 'rm loose'
berth rm c
is "$(cat a)" copy

berth run --name part --cwd src --sandbox --cow -- sh -ec 'test -z "$(git status --porcelain)"; echo part >b; git commit -qam part'
is "$(git diff --name-only main berth/part; cat src/b)" "src/b
two"
`)
}

func TestSandboxGitCheckout(t *testing.T) {
	gitStory(t, `
echo staged >s; git add s; echo '*.tmp' >>.git/info/exclude; touch x.tmp
before=$(listing .)
is "$(berth run --name look --sandbox -- sh -ec 'git status --porcelain; git config x.y z; echo x >.git/hooks/pre-commit; git gc -q')" 'A  s'
is "$(listing .)" "$before"
berth rm look

git branch berth/p
berth sandbox create p --dir .
fails 'Read-only' inside p 'touch .git/borrowed/0/x'
touch .git/objects/x; rm .git/objects/x
git config edited.by host
inside p 'git config edited.by sandbox; git commit -qm second'
is "$(git config edited.by)" host
berth sandbox fork p twin
inside twin 'git commit -q --allow-empty -m third'
berth sandbox rm p; berth sandbox rm twin
is "$(git log --format=%s main; git log -1 --format=%s berth/p-2; git log -1 --format=%s berth/twin)" "first
second
third"

# From a subfolder the rest is there, read-only.
cd src
berth run --name sub --sandbox -- sh -ec 'touch ../a && exit 1; test "$(git status --porcelain)" = "A  s"; git commit -qm sub'
fails 'on the branch berth/sub' berth merge sub

# A linked worktree of the user's, and a repository with no commits.
git worktree add -q ~/linked -b mine; cd ~/linked
pointer=$(cat .git)
berth run --name l --sandbox -- sh -ec '(echo x >.git) && exit 1; git commit -q --allow-empty -m linked'
is "$(cat .git; git log -1 --format=%s; git log -1 --format=%s berth/l)" "$pointer
first
linked"
git clone -q --bare ~/app ~/bare.git; git -C ~/bare.git worktree add -q main; cd ~/bare.git/main
berth run --name b --sandbox -- sh -ec 'touch f; git add f; git commit -qm bare'
is "$(git log -1 --format=%s berth/b)" bare
git init -q --object-format=sha256 ~/unborn; cd ~/unborn
berth run --name u --sandbox -- sh -ec 'touch f; git add f; git commit -qm root'
is "$(git branch --format='%(refname) %(subject)')" 'refs/heads/berth/u root'

git clone -q --depth 1 -b berth/twin "file://$HOME/app" ~/shallow; cd ~/shallow
berth run --name sh --sandbox -- sh -ec 'git commit -q --allow-empty -m deep; git log >/dev/null'
is "$(git rev-list --count berth/sh)" 2
`)
}

func TestSandboxGitSurvivesTheHostsGC(t *testing.T) {
	gitStory(t, `
berth sandbox create few --dir .
for i in $(seq 100); do echo $i >f$i; done; git add -A; git commit -qm many
berth sandbox create p --dir .
old=$(git rev-parse HEAD)
until inside p "GIT_OBJECT_DIRECTORY=.git/borrowed/1 git rev-list --quiet --objects HEAD"; do :; done # so many are linked after the start
git checkout -q --orphan other; git branch -qD main
git commit -q -m rewritten; git reflog expire --expire=now --all; git gc -q --prune=now
fails '' git cat-file -e $old
inside few 'git fsck'
inside p 'git commit -q --allow-empty -m second; git fsck'
berth sandbox rm p
is "$(git rev-parse berth/p^)" $old
git fsck
`)
}

func TestSandboxGitFoldersOfTheHostAreReadOnly(t *testing.T) {
	gitStory(t, `
git init -q ~/lib; git -C ~/lib commit -q --allow-empty -m lib
git -c protocol.file.allow=always submodule -q add ~/lib deps/lib; git commit -qm lib
git -C deps/lib config http.extraHeader TOKEN
git init -q vendor/nested; git init -q --bare ~/shared/remote.git
berth sandbox create p --dir . --mount ~/lib:rw --mount ~/shared:rw
is "$(inside p 'git status --porcelain --untracked-files=no; git -C deps/lib log --format=%s')" lib
lacks "$(inside p 'git -C deps/lib config --list')" TOKEN
for path in .git/modules/deps/lib/x deps/lib/.git vendor/nested/.git/x ~/lib/.git/x ~/shared/remote.git/x; do
	fails Read-only inside p "touch $path"
	touch $path
done
inside p "touch vendor/nested/x $HOME/lib/x; git init -q own; mv vendor moved"
berth sandbox stop p
fails Read-only inside p 'touch moved/nested/.git/y'
inside p 'touch own/.git/y'

berth run --name m --sandbox --cwd deps/lib -- git commit -q --allow-empty -m module
is "$(git -C deps/lib log -1 --format=%s berth/m)" module
fails Read-only berth run --sandbox --cwd .git/hooks -- touch x
touch .git/hooks/x

# A pointer that could have been planted is not followed unless the user says so.
mkdir ~/pointer; echo "gitdir: $HOME/lib/.git" >~/pointer/.git
fails "add --mount $HOME/lib/.git" berth run --sandbox --cwd ~/pointer -- true
git clone -q --shared ~/lib ~/borrower
fails "add --mount $HOME/lib/.git/objects" berth run --sandbox --cwd ~/borrower -- true
is "$(berth run --sandbox --cwd ~/borrower --mount ~/lib/.git/objects -- git log --format=%s)" lib

# A submodule that was cloned inside has its commits there.
git clone -q ~/app ~/again; berth sandbox create q --dir ~/again --mount ~/lib
inside q 'git -c protocol.file.allow=always submodule -q update --init; git -C deps/lib commit -q --allow-empty -m more'
fails 'submodule deps/lib' berth sandbox rm q
`)
}

func TestSandboxGitIdentity(t *testing.T) {
	gitStory(t, `
git config -f ~/more user.name 'Ada "the" Countess'; git config --global include.path more
git config -f ~/work user.email ada@work.example; git config --global "includeIf.gitdir:$HOME/app/.path" work
git config --global commit.gpgSign true; git config --global credential.helper SECRET
git config http.extraHeader SECRET; git remote add origin https://ada:SECRET@example.com/app.git
has "$(git config --list)" SECRET
said=$(berth run --name i --sandbox -- sh -ec 'git commit -q --allow-empty -m second; git config --global user.name Eve && exit 1; git config --list')
lacks "$said" SECRET; has "$said" remote.origin.url=https://example.com/app.git
is "$(git log -1 --format='%an %ae' berth/i)" 'Ada "the" Countess ada@work.example'
mkdir ~/plain; cd ~/plain
is "$(berth run --sandbox -- sh -c 'git config user.name; git config user.email')" 'Ada "the" Countess
ada@example.com'
is "$(ls -A)" ''

# A repository around the whole home stays out of sight.
git init -q ~
fails 'not a git repository' berth run --sandbox -- git status
`)
}

// The program that is planted leaves a mark only where it runs on the host.
func TestSandboxGitRunsNothingPlantedOnTheHost(t *testing.T) {
	gitStory(t, `
mkdir ~/marks
printf '#!/bin/sh\ntouch %s/marks/"$1" 2>/dev/null\ncase $1 in filter|nested) cat;; esac\nexit 0\n' "$HOME" >~/app/mark; chmod +x mark
git add mark; git commit -qm mark
cat >plant <<'END'
mkdir hooks
for hook in post-checkout post-merge reference-transaction post-index-change; do
	printf '#!/bin/sh\n./mark hook\n' >hooks/$hook; chmod +x hooks/$hook
done
echo '* filter=f merge=m' >.gitattributes
git init -q nested; cp mark .gitattributes nested; git -C nested add -A; git -C nested commit -qm nested
sed -i 1s/one/theirs/ a; git add -A 2>/dev/null; git commit -qm planted
git -C nested config filter.f.clean './mark nested'; git -C nested config core.fsmonitor './mark nested-monitor'; touch -d 2001-01-01 nested/mark
git config core.fsmonitor './mark monitor'; git config core.hooksPath hooks; git config filter.f.clean './mark filter'
END
seq 5 >>a; git add a plant; git commit -qm plant
berth run -d --name w --sandbox --worktree -- sh -e plant; berth wait w
echo ours >>a; git commit -qam ours
# The user's own settings name programs in the checkout.
git config core.hooksPath hooks; git config core.fsmonitor './mark monitor'
git config filter.f.clean './mark filter'; git config filter.f.smudge './mark filter'; git config merge.m.driver './mark driver'
echo '* merge=m' >.git/info/attributes

has "$(berth diff w)" +theirs
fails unmerged_work berth --json rm w
berth prune
berth merge w
is "$(sed -n '1p;$p' a | xargs)" 'theirs ours'
berth sandbox rm --force w
berth diff w
fails 'nested repository' berth rm w
cp -a "$(tree w)/nested" ~/nested; rm -rf "$(tree w)"
fails 'has been removed' berth restart w
test -e "$(tree w)/plant"
is "$(ls ~/marks)" ''

git -C ~/nested status; git -C "$(tree w)" checkout -q -b control; touch -d 2001-01-01 "$(tree w)/a"; git -C "$(tree w)" status
git merge-tree main^ main^2
is "$(ls ~/marks | xargs)" 'driver filter hook monitor nested nested-monitor'
`)
}

func TestSandboxGitImportsThatFail(t *testing.T) {
	gitStory(t, `
berth run --name w --sandbox --worktree -- sh -ec '
	bad=$(printf "040000 tree %s\t.git\n" $(git rev-parse HEAD:src) | git mktree)
	git update-ref HEAD $(git commit-tree -p HEAD -m bad $bad)'
is "$(git rev-parse berth/w)" "$(git rev-parse main)"
fails hasDotgit berth merge w
fails 'cannot be imported' berth rm w
is "$(ls .git/objects/pack; ls .git/objects | grep tmp)" ''
berth rm --force w
is "$(git branch --format='%(refname)')" refs/heads/main

touch ~/notes; mkdir -p .git/logs/refs/heads/berth; ln -s ~/notes .git/logs/refs/heads/berth/p
berth run --name p --sandbox -- git commit -q --allow-empty -m second
fails 'symbolic link' berth rm p
test ! -s ~/notes
rm .git/logs/refs/heads/berth/p; berth rm p
is "$(git log -1 --format=%s berth/p)" second
`)
}
