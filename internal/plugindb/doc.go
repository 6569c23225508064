// Package plugindb gives each plugin a PostgreSQL database of its own, on a
// private server or on a configured one.
//
// PostgreSQL is the wall: a plugin's SQL runs only in sessions that logged in as
// its own role, which owns one schema and may read some copies of berth's tables.
// What this package checks of a statement is there to give a clear error.
//
// # The private server
//
// Its programs are the newest on PATH or where packages put them, such as
// /usr/lib/postgresql/VERSION/bin. Under root, it runs as the user postgres, or else as uid 65534.
// It starts with the first plugin that needs it, and again at the next call if it dies. It stops
// with the daemon, or when the last such plugin is removed. On Linux it also ends when the daemon
// is killed; elsewhere the next daemon ends it.
//
// # The boundary
//
// Each plugin has its own database and login role, and its SQL runs only in sessions of that role.
// The role owns one schema, may read the core tables that the plugin declares, and can do nothing
// else to berth's data or another plugin's. It cannot create extensions, nor functions unless the
// configured role is no superuser. It can see the names of the server's other databases and roles.
//
// `plugin rm` drops the database and its roles. `plugin disable`, and an upgrade that declares no
// database, keep them.
//
// # Migrations
//
// The schema is `plugin_SLUG_HASH`, as in Paperclip: `namespaceSlug` or the id, in lower case with
// `_` for each run of other characters and cut to 36, and then the first 10 hex digits of the id's
// SHA-256. `db.namespace` returns it.
//
// Before each start of the worker, berth applies the `*.sql` files that are new, in order of name
// and in one transaction. A statement starts with `CREATE`, `ALTER`, `COMMENT`, `INSERT`, `UPDATE`
// or `WITH`. A file that has changed since it was applied is an error. If that or a statement fails
// an upgrade, the last version stays installed, with its data as it was. Migrations that did commit
// stay, even if the new worker then fails.
//
// # Statements
//
//	method      takes one                                 returns
//	----------  ----------------------------------------  ----------------------
//	db.query    SELECT or WITH, which can change nothing  an object for each row
//	db.execute  INSERT, UPDATE or DELETE                  {rowCount}
//
// Each is a transaction of its own, and no setting or lock outlasts it. A name without a schema is
// looked up in the plugin's and then in `public`. At the timeout (`TIMEOUT`, -32003), or when the
// capability is revoked, berth ends the statement's session, which rolls it back. PostgreSQL's
// errors come with `{code, detail, constraint}` as their data. SDK 2026.318.0 has no `db`.
//
// Placeholders are `$1`, `$2` and so on, and each value must be used. A string is passed as it is,
// so `$1::jsonb` takes JSON text as well as an object. An array is a list in `IN $1`, JSON for a
// JSON type, and otherwise a PostgreSQL array. Results are those of Paperclip's client:
//
//	type                                             in JSON
//	-----------------------------------------------  ---------------------------------------------------
//	boolean, smallint, integer, real, double         itself; NaN and infinities are null
//	precision, json, jsonb
//	arrays of the common built-in types              an array
//	bytea                                            {"type": "Buffer", "data": [0, 255]}
//	all else, including bigint, count(*), numeric    PostgreSQL's text, such as "2026-01-02 03:04:05+00"
//	and times
//
// # Core tables
//
// `coreReadTables` may name `companies`, `projects`, `goals`, `agents`, `issues`,
// `issue_documents`, `issue_relations`, `issue_comments`, `heartbeat_runs`, `cost_events`,
// `approvals`, `issue_approvals` and `budget_incidents`. Each is a read-only copy in `public`, with
// Paperclip's main columns. A run that reports usage has one row in `cost_events`, and
// `budget_incidents` is empty.
//
// A copy shows the rows of the call's company. A call that has none, a migration and a foreign key
// see those of all the plugin's companies, as does a statement that clears the setting
// `berth.company`. Nothing sees another's. berth updates it from the event log before each call.
//
//	when                    the copy                                  the plugin's rows that refer to it
//	----------------------  ----------------------------------------  ----------------------------------
//	a row changes           is updated in place                       stay
//	a row is deleted        loses it                                  follow their ON DELETE
//	a foreign key blocks    hides the row; the delete is tried again  stay
//	that                    after the plugin's next writes
//	the plugin is disabled  hides that company's rows until it is     stay
//	for a company           enabled again
package plugindb
