package manifest

// The rules for the manifest itself, and for what its worker serves.

import (
	"slices"
	"strings"

	"github.com/berth/berth/internal/version"
	"github.com/berth/berth/plugin"
)

// paperclipVersion is the release of Paperclip whose protocol berth speaks. A manifest's minimum is compared with it, and not with berth's own.
const paperclipVersion = "2026.916.1"

const coreTables = "companies projects goals agents issues issue_documents issue_relations issue_comments " +
	"heartbeat_runs cost_events approvals issue_approvals budget_incidents"

// Limits, in characters, where Paperclip has none.
const maxName, maxProse = 200, 200_000

func (c *checker) manifest(m *plugin.Manifest) {
	c.match("id", m.ID, idForm)
	if m.APIVersion != 1 {
		c.fail("apiVersion", "it must be 1")
	}
	c.match("version", m.Version, versionForm)
	c.atMost("version", m.Version, maxName)
	c.text("displayName", m.DisplayName, 100)
	c.text("description", m.Description, 500)
	c.text("author", m.Author, 200)
	c.some("categories", m.Categories, func(at, name string) { c.oneOf(at, name, "connector workspace automation ui") })
	c.some("capabilities", m.Capabilities, func(at, name string) {
		if !slices.Contains(plugin.Capabilities(), name) {
			c.fail(at, "%.80q is no capability that berth knows", name)
		}
	})
	c.inside("entrypoints.worker", m.Entrypoints.Worker)
	c.minimum("minimumHostVersion", m.MinimumHostVersion)
	c.minimum("minimumPaperclipVersion", m.MinimumPaperclipVersion)
	if a, b := m.MinimumHostVersion, m.MinimumPaperclipVersion; a != "" && b != "" && a != b {
		c.fail("minimumPaperclipVersion", "it must equal minimumHostVersion, whose older name it is")
	}
	if m.InstanceConfigSchema != nil {
		c.schema("instanceConfigSchema", m.InstanceConfigSchema)
	}
	if m.Database != nil {
		c.database(m.Database)
	}
	each(c, "jobs", m.Jobs, c.job, "jobs.schedule")
	each(c, "webhooks", m.Webhooks, c.webhook, "webhooks.receive")
	each(c, "tools", m.Tools, c.tool, "agent.tools.register")
	each(c, "apiRoutes", m.APIRoutes, c.route, "api.routes.register")
	each(c, "localFolders", m.LocalFolders, c.folder, "local.folders")
	each(c, "environmentDrivers", m.EnvironmentDrivers, c.driver, "environment.drivers.register")
	each(c, "objectReferences", m.ObjectReferences, c.provider, "external.objects.detect", "external.objects.read")
	each(c, "agents", m.Agents, c.agent, "agents.managed")
	each(c, "projects", m.Projects, c.project, "projects.managed")
	each(c, "routines", m.Routines, c.routine, "routines.managed")
	each(c, "skills", m.Skills, c.skill, "skills.managed")
	c.pages(m)
}

// some is each for a list that may not be empty.
func (c *checker) some(field string, list []string, check func(at, item string)) {
	if len(list) == 0 {
		c.fail(field, "it needs at least one")
	}
	each(c, field, list, check)
}

func (c *checker) minimum(field, least string) {
	if least == "" || !c.match(field, least, versionForm) {
		return
	}
	if release, _, _ := strings.Cut(strings.ReplaceAll(least, "+", "-"), "-"); version.Newer(release, paperclipVersion) {
		c.fail(field, "it needs Paperclip %.80s, and this berth stands in for %s; upgrade berth, or install an older version of the plugin", least, paperclipVersion)
	}
}

// key checks the field that names an item among those of its kind. It has any form, unless one is given.
func (c *checker) key(at, field, key string, f ...form) {
	if len(f) == 0 {
		c.text(at+"."+field, key, maxName)
	} else {
		c.match(at+"."+field, key, f[0])
	}
	c.unique(at+"."+field, field, key)
}

func (c *checker) job(at string, j plugin.Job) {
	c.key(at, "jobKey", j.JobKey)
	c.text(at+".displayName", j.DisplayName, maxName)
	if j.Schedule != "" {
		c.cron(at+".schedule", j.Schedule, "")
	}
}

func (c *checker) webhook(at string, w plugin.Webhook) {
	c.key(at, "endpointKey", w.EndpointKey)
	c.text(at+".displayName", w.DisplayName, maxName)
}

func (c *checker) tool(at string, t plugin.Tool) {
	c.key(at, "name", t.Name)
	c.text(at+".displayName", t.DisplayName, maxName)
	c.text(at+".description", t.Description, maxProse)
	c.schema(at+".parametersSchema", t.ParametersSchema)
}

func (c *checker) database(d *plugin.Database) {
	c.demand("database", "database.namespace.migrate", "database.namespace.read")
	c.inside("database.migrationsDir", d.MigrationsDir)
	if d.NamespaceSlug != "" {
		c.match("database.namespaceSlug", d.NamespaceSlug, slugForm)
	}
	each(c, "database.coreReadTables", d.CoreReadTables, func(at, table string) {
		c.oneOf(at, table, coreTables)
		c.unique(at, "table", table)
	})
}

func (c *checker) route(at string, r plugin.APIRoute) {
	c.key(at, "routeKey", r.RouteKey, keyForm)
	c.oneOf(at+".method", r.Method, "GET POST PATCH DELETE")
	c.unique(at+".path", "route", r.Method+" "+r.Path)
	segments := strings.Split(r.Path, "/")
	if c.match(at+".path", r.Path, routeForm) &&
		(strings.Contains(r.Path, "..") || strings.Contains(r.Path, "//") || segments[1] == "api" || segments[1] == "plugins") {
		c.fail(at+".path", "%.80q may not have .. or //, nor start with /api or /plugins", r.Path)
	}
	c.oneOf(at+".auth", r.Auth, "board agent board-or-agent webhook")
	c.oneOf(at+".capability", r.Capability, "api.routes.register")
	c.maybe(at+".checkoutPolicy", r.CheckoutPolicy, "none required-for-agent-in-progress always-for-agent")
	if by := r.CompanyResolution; by != nil {
		c.oneOf(at+".companyResolution.from", by.From, "body query issue")
		if by.From != "issue" {
			c.text(at+".companyResolution.key", by.Key, maxName)
		} else if !slices.Contains(segments, ":"+by.Param) {
			c.fail(at+".companyResolution.param", "%.80q must name a :parameter of the path", by.Param)
		}
	}
}

func (c *checker) folder(at string, f plugin.LocalFolder) {
	c.key(at, "folderKey", f.FolderKey, keyForm)
	c.text(at+".displayName", f.DisplayName, 100)
	c.atMost(at+".description", f.Description, 500)
	c.maybe(at+".access", f.Access, "read readWrite")
	each(c, at+".requiredDirectories", f.RequiredDirectories, c.inside)
	each(c, at+".requiredFiles", f.RequiredFiles, c.inside)
}

func (c *checker) driver(at string, d plugin.EnvironmentDriver) {
	c.key(at, "driverKey", d.DriverKey, idForm)
	c.maybe(at+".kind", d.Kind, "environment_driver sandbox_provider")
	c.text(at+".displayName", d.DisplayName, 100)
	c.atMost(at+".description", d.Description, 500)
	c.schema(at+".configSchema", d.ConfigSchema)
	if a, b := d.SupportsLoginPTY, d.SupportsSetupTokenLogin; a != nil && b != nil && *a != *b {
		c.fail(at+".supportsSetupTokenLogin", "it must equal supportsLoginPty, whose older name it is")
	}
	if b := d.TemplateConfigBinding; b != nil {
		bound := func(field, name string) {
			if c.match(field, name, bindingForm); name == "provider" {
				c.fail(field, "provider is the host's own key")
			}
			c.unique(field, at, name)
		}
		bound(at+".templateConfigBinding.field", b.Field)
		each(c, at+".templateConfigBinding.unsetFields", b.UnsetFields, bound)
	}
}

// provider runs after webhook, whose keys it refers to.
func (c *checker) provider(at string, p plugin.ObjectProvider) {
	c.key(at, "providerKey", p.ProviderKey, providerForm)
	c.text(at+".displayName", p.DisplayName, 100)
	c.some(at+".objectTypes", p.ObjectTypes, func(field, name string) {
		c.match(field, name, typeForm)
		c.unique(field, at, name)
	})
	each(c, at+".urlPatterns", p.URLPatterns, func(at, pattern string) { c.text(at, pattern, 500) })
	each(c, at+".webhookEndpointKeys", p.WebhookEndpointKeys, func(at, key string) {
		if c.seen[[2]string{"endpointKey", key}] == "" {
			c.fail(at, "%.80q is not the endpointKey of any of webhooks", key)
		}
	})
	if r := p.RefreshPolicy; r != nil {
		c.within(at+".refreshPolicy.defaultTtlSeconds", r.DefaultTTLSeconds, 0, 86_400)
		if r.StaleAfterSeconds != 0 {
			c.within(at+".refreshPolicy.staleAfterSeconds", r.StaleAfterSeconds, r.DefaultTTLSeconds, 604_800)
		}
	}
}
