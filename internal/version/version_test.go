package version

import "testing"

func TestNewerOrdersReleasesThenBuilds(t *testing.T) {
	rising := []string{"", "0.1.0", "0.1.0+20260101000000", "0.1.0+20260101000001", "0.1.1", "0.9.0", "0.10.0", "1.0.0"}
	for i, a := range rising {
		for j, b := range rising {
			if got := Newer(a, b); got != (i > j) {
				t.Errorf("Newer(%q, %q) = %v", a, b, got)
			}
		}
	}
}
