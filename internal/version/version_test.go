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

func TestOnlyAPseudoVersionHasAStamp(t *testing.T) {
	for module, want := range map[string]string{
		"v0.0.0-20261225093000-abcdef123456":         "20261225093000",
		"v0.2.1-0.20261225093000-abcdef123456+dirty": "20261225093000",
		"v1.0.0-rc.1.0.20261225093000-abcdef123456":  "20261225093000",
		"v1.0.0-rc.1": "", "v0.2.0": "", "(devel)": "", "": "",
	} {
		if got := stampOf(module); got != want {
			t.Errorf("stampOf(%q) = %q, not %q", module, got, want)
		}
	}
}
