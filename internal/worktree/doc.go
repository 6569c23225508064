// Package worktree makes, compares, merges and removes git worktrees, each with
// a branch of its own, by running the user's git.
//
// Any number of calls may work on one repository at once. A process that is
// killed at any point leaves nothing that Remove cannot clear, and Remove never
// deletes a branch that Create did not make. No git on the host reads the
// files of a tree that a sandbox writes.
//
// # Creating
//
// The branch is berth/NAME, or else berth/NAME-2 and so on, or berth-NAME where a
// branch is called berth. A file is copied in if .worktreeinclude lists it and the
// source ignores it, before the post-checkout hook runs, which fails the launch if
// it fails. Nested repositories are not copied.
//
// # Merging
//
// Beyond a conflict and local changes, Merge refuses where the tree has left its
// branch and has other commits, and where all that is new undoes part of a squash
// or pick that berth did not make, which takes git cherry-pick.
//
// # Unsaved work
//
// That is uncommitted changes, also to files marked assume-unchanged or
// skip-worktree; untracked files; unmerged commits, on the branch or a detached
// HEAD; unpushed work in a submodule or a nested repository; a git worktree lock;
// and a repository that git cannot read. A commit that undoes part of a squash is
// unmerged like any other. A branch whose reflog has lost its mark, or that is
// checked out elsewhere, is kept.
//
// # Whose git
//
// Calls that bring an environment run git with it, less the variables that tie git
// to one repository. Others, such as a removal, use the variables that were stored
// at the launch: see [User.Lasting].
//
// Once any sandbox has had a tree, its files are read inside for good, in a
// temporary sandbox if its own is gone. On the host, git then runs no hook, file
// system monitor, filter or merge driver for it, since the user's settings may name
// a program that the sandbox has rewritten. While any sandbox can write a part of a
// checkout, no hook runs for that checkout's other trees either, and they are
// merged in the same way.
package worktree
