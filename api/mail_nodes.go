package api

import (
	"cmp"
	"encoding/json"
)

// Methods by which a daemon exchanges mail with a host of its own.
var (
	MailCarry = declare[CarryParams, Empty]("mail.carry", PermAdmin,
		"Takes a packet of mail from a daemon that has this one as its host, and returns once that is committed.")
	MailCollect = declare[Guest, Collected]("mail.collect", PermAdmin,
		"Waits for the next packet of mail for a daemon that has this one as its host.")
)

// MaxGuests is how many machines can exchange mail with one as their host.
const MaxGuests = 256

// A Guest is a daemon as it introduces itself to its host.
type Guest struct {
	ID   string `json:"id"`
	Name string `json:"name"` // what it would like to be called
}

// Validate reports the first bad parameter.
func (g Guest) Validate() error {
	return cmp.Or(within("the length of a guest's id", len(g.ID), 1, 2*MaxName), CheckName(g.Name))
}

// CarryParams is a packet from a guest.
type CarryParams struct {
	Guest  Guest           `json:"guest"`
	Packet json.RawMessage `json:"packet"`
}

// Validate reports the first bad parameter.
func (p CarryParams) Validate() error { return p.Guest.Validate() }

// Collected is a packet for a guest.
type Collected struct {
	Packet json.RawMessage `json:"packet"`
}
