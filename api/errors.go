package api

import "github.com/berth/berth/wire"

// Error codes, beside those of package wire. [wire.CodeOf] returns an error's code.
const (
	CodeNotFound       = "not_found"
	CodeAmbiguous      = "ambiguous"       // an id prefix or locator fits several
	CodeForbidden      = "forbidden"       // the caller lacks the permission
	CodeConflict       = "conflict"        // the thing is in the wrong state for this
	CodeNameTaken      = "name_taken"      // a running or lost session has the name
	CodeStartFailed    = "start_failed"    // the program could not be started
	CodeSessionEnded   = "session_ended"   // the call needs a running session
	CodeSessionLost    = "session_lost"    // the session's status is unknown
	CodeOutputDropped  = "output_dropped"  // the offset was trimmed; details are a Span
	CodeOutputGap      = "output_gap"      // the bytes were never stored; details are a Span
	CodeCursorExpired  = "cursor_expired"  // events after the cursor were removed
	CodeOutcomeUnknown = "outcome_unknown" // an earlier attempt may or may not have acted
	CodeUnavailable    = "unavailable"     // the daemon or a holder does not answer
	CodeUnmergedWork   = "unmerged_work"   // removing it would discard commits or changes
	CodeInvalidConfig  = "invalid_config"
	CodeStorageFull    = "storage_full"
	CodeStorageCorrupt = "storage_corrupt"
	CodeStorageNewer   = "storage_newer" // a newer berth wrote the database
)

func invalid(format string, args ...any) error {
	return wire.Errorf(wire.CodeInvalidArgument, format, args...)
}
