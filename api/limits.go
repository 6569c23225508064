package api

// Limits on what a call may carry.
const (
	MaxName        = 64       // characters in a name
	MaxOperationID = 128      // characters in an operation id
	MaxLocator     = 256      // bytes in a supervisor locator or client id
	MaxMetadata    = 64 << 10 // bytes of JSON
	MaxCells       = 1000     // columns, and rows
	MaxInput       = 8 << 20  // bytes in one session.type
	MaxRead        = 1 << 20  // bytes from one session.read
	MaxEventPage   = 1000     // events from one events.list
)
