// Package seccomp holds the system call filters of a sandbox. Each binds the
// calling thread and all that it starts, so the caller locks its thread first.
//
// The filters are deny-lists. They leave namespaces, mounts, ptrace and further
// filters alone, because agents bring sandboxes and debuggers of their own.
package seccomp
