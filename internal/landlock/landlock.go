// Package landlock has the kernel limit the files that a thread, and all that it
// starts, can use. It enforces as much as the kernel knows, which may be nothing.
package landlock
