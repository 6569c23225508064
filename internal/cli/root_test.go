package cli

import "testing"

func TestAPartOfTheTreeHasItsCommandWhole(t *testing.T) {
	all := new(app).root().Commands()
	for _, whole := range all {
		args := []string{whole.Name()}
		part, _, err := new(app).rootFor(args).Find(args)
		if err != nil || part.UsageString() != whole.UsageString() {
			t.Errorf("berth %s differs from the whole tree's (%v):\n%s", whole.Name(), err, part.UsageString())
		}
	}
	if made := new(app).rootFor([]string{"run"}).Commands(); len(made) != 1 {
		t.Errorf("berth run makes %d of the %d commands", len(made), len(all))
	}
}
