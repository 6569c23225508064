package wire

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestValidAgreesWithPackageJSON(t *testing.T) {
	pieces := []string{"", `"`, `\`, `\"`, `\\`, `\x`, "\x01", "é", `","b":"`, "}"}
	long := strings.Repeat("x", 2000)
	for _, before := range pieces {
		for _, within := range pieces {
			for _, after := range pieces {
				text := []byte(`{"a` + before + `":"` + long + within + `"` + after + `}`)
				if got, want := valid(text), json.Valid(text); got != want {
					t.Errorf("with %q, %q and %q: got %v, want %v", before, within, after, got, want)
				}
			}
		}
	}
}
