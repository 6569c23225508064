// Package top is berth top: a live list of sessions in a terminal, those that
// need attention first. It follows the event log, so it asks the daemon nothing
// while nothing changes. Whatever a session says is shown as text.
//
//	order  sessions                                          first among them
//	-----  ------------------------------------------------  -----------------
//	1      blocked                                           the longest wait
//	2      lost                                              the longest wait
//	3      working                                           the latest change
//	4      at rest: idle agents, and other running programs  the latest change
//	5      ended                                             the latest end
//
// The selection stays on its session as rows move. A narrow window drops columns, and one under 12
// rows drops the preview. A search looks at a session's name, state, branch, reason, agent, sandbox
// and command.
package top
