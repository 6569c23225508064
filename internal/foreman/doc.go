// Package foreman gives the board's runs their sessions, and sees them to their end.
//
// It keeps nothing of its own. Each step is read from the run's row and stored
// there before the next, so the daemon may be killed at any moment: no program
// is started twice for one run, and no task is delivered twice.
//
// A program that is no known agent has a terminal at an issue, and pipes at a prompt. If a person
// interrupts an agent's turn in its terminal, the run goes on until another turn ends. The stopped
// session keeps its last screen, its history and its work. Claude Code gets a run's skills through
// `--plugin-dir`.
//
// `run.output` follows any run from an offset. It gives a known agent's messages, without its tool
// calls, and any other program's stdout. The output goes when the session is removed; the answer
// stays.
package foreman
