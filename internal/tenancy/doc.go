// Package tenancy lists what a company's members may call beyond the board,
// whose methods hold them to their company by themselves. Every other method
// is closed to them.
//
// member.me names the methods that a caller may use. A viewer who attaches has no
// input, and never sets the size. The rest of the rules on access are:
//   - Only an active member gets in. A suspended one's credentials work again once
//     it is active, and what a removed one wrote stays.
//   - Nobody changes a member whose role is above their own, and an agent changes
//     no access at all. One who is no admin gives only the grants that they have.
//   - A plugin gives roles up to operator. It acts in a person's name only for an
//     active member who is no viewer, which is also who can be an assignee. It has
//     the grants of whom it acts for, and none of its own.
//   - An invite's page has a button that spends it, so that a chat program's
//     preview does not. An invite is revoked when its maker is suspended, is
//     demoted or loses users:invite.
//   - A scope's fields are ids, names or lists. One with an unknown field matches
//     nothing, and grants other than those to assign count only with none.
//   - An assignment meets the policies of its company, agent, project, issue and
//     that parent. Moving an assigned issue to another project or parent
//     counts as one.
package tenancy
