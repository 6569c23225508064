package manifest

// The rules for what a plugin adds to the console.

import (
	"slices"
	"strings"

	"github.com/berth/berth/plugin"
)

// places are the types of slot, and the zones of launchers.
var places = []struct {
	name, capability string
	entity           string // the one that its entityTypes must have; "any" is at least one
}{
	{"page", "ui.page.register", ""},
	{"dashboardWidget", "ui.dashboardWidget.register", ""},
	{"sidebar", "ui.sidebar.register", ""},
	{"sidebarPanel", "ui.sidebar.register", ""},
	{"routeSidebar", "ui.sidebar.register", ""},
	{"projectSidebarItem", "ui.sidebar.register", "project"},
	{"detailTab", "ui.detailTab.register", "any"},
	{"taskDetailView", "ui.detailTab.register", "any"},
	{"commentAnnotation", "ui.commentAnnotation.register", "comment"},
	{"globalToolbarButton", "ui.action.register", ""},
	{"toolbarButton", "ui.action.register", ""},
	{"contextMenuItem", "ui.action.register", "any"},
	{"commentContextMenuItem", "ui.action.register", "comment"},
	{"settingsPage", "instance.settings.register", ""},
	{"companySettingsPage", "instance.settings.register", ""},
}

// CapabilityOfPlace returns what a type of slot, or a launcher's zone, needs. It is "" for an unknown one.
func CapabilityOfPlace(name string) string {
	for _, p := range places {
		if p.name == name {
			return p.capability
		}
	}
	return ""
}

func (c *checker) pages(m *plugin.Manifest) {
	if m.Entrypoints.UI != "" || m.UI != nil && len(m.UI.Slots)+len(m.UI.Launchers) > 0 {
		c.inside("entrypoints.ui", m.Entrypoints.UI)
	}
	if m.UI != nil {
		each(c, "ui.slots", m.UI.Slots, c.slot)
		each(c, "ui.launchers", m.UI.Launchers, c.launcher)
	}
	each(c, "launchers", m.Launchers, c.launcher)
}

func (c *checker) place(at, field, name string, entities []string) {
	each(c, at+".entityTypes", entities, func(at, entity string) {
		c.oneOf(at, entity, "project issue agent goal run comment execution_workspace project_workspace")
	})
	var known string
	for _, p := range places {
		if known += " " + p.name; p.name != name {
			continue
		}
		c.demand(at, p.capability)
		if p.entity == "any" && len(entities) == 0 {
			c.fail(at+".entityTypes", "a %s needs at least one", name)
		} else if p.entity != "any" && p.entity != "" && !slices.Contains(entities, p.entity) {
			c.fail(at+".entityTypes", "a %s needs %s", name, p.entity)
		}
	}
	c.oneOf(at+"."+field, name, known)
}

func (c *checker) slot(at string, s plugin.Slot) {
	c.text(at+".id", s.ID, maxName)
	c.unique(at+".id", "slot", s.ID)
	c.text(at+".displayName", s.DisplayName, maxName)
	c.text(at+".exportName", s.ExportName, maxName)
	c.place(at, "type", s.Type, s.EntityTypes)
	if s.Type == "routeSidebar" || s.Type == "companySettingsPage" || s.Type == "page" && s.RoutePath != "" {
		c.match(at+".routePath", s.RoutePath, segmentForm)
	} else if s.RoutePath != "" {
		c.fail(at+".routePath", "only a page, a routeSidebar and a companySettingsPage have one")
	}
}

func (c *checker) launcher(at string, l plugin.Launcher) {
	c.text(at+".id", l.ID, maxName)
	c.unique(at+".id", "launcher", l.ID)
	c.text(at+".displayName", l.DisplayName, maxName)
	c.place(at, "placementZone", l.PlacementZone, l.EntityTypes)
	action, target := l.Action.Type, l.Action.Target
	c.oneOf(at+".action.type", action, "navigate openModal openDrawer openPopover performAction deepLink")
	c.text(at+".action.target", target, 2000)
	switch {
	case action == "performAction" && strings.Contains(target, "/"):
		c.fail(at+".action.target", "%.80q must be an action's key", target)
	case action == "navigate" && (strings.HasPrefix(target, "http://") || strings.HasPrefix(target, "https://")):
		c.fail(at+".action.target", "%.80q must be a route of the host; a URL takes deepLink", target)
	case strings.HasPrefix(action, "open") && l.Render == nil:
		c.fail(at+".render", "it is required for %.80s", action)
	}
	if l.Render != nil {
		c.oneOf(at+".render.environment", l.Render.Environment, "hostInline hostOverlay hostRoute external iframe")
		c.maybe(at+".render.bounds", l.Render.Bounds, "inline compact default wide full")
	}
}
