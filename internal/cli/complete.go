package cli

// Shell completion, which goes by the names that help gives to arguments and flags' values.

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/launcher"
)

// lists has the method that lists the values of a name, and the field of its rows that is one.
// A name that says little follows that of its flag, or of its command's group.
var lists = map[string]struct{ method, field string }{
	"SESSION":          {api.SessionList.Name, "name"},
	"BOX":              {api.SandboxList.Name, "name"},
	"TEMPLATE":         {api.TemplateList.Name, "name"},
	"secret NAME":      {api.SecretList.Name, "name"},
	"environment NAME": {api.EnvironmentList.Name, "name"},
	"plugin ID":        {api.PluginList.Name, "id"},
	"ISSUE":            {api.IssueList.Name, "identifier"},
	"AGENT":            {api.AgentList.Name, "name"},
	"PROJECT":          {api.ProjectList.Name, "name"},
	"COMPANY":          {api.CompanyList.Name, "name"},
	"MEMBER":           {api.MemberList.Name, "name"},
	"LABEL":            {api.LabelList.Name, "name"},
	"SKILL":            {api.SkillList.Name, "slug"},
	"RUN":              {api.RunList.Name, "id"},
	"APPROVAL":         {api.ApprovalList.Name, "id"},
}

// completer completes the arguments of a usage line.
func (a *app) completer(use string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		names := strings.Fields(use)
		if len(args) >= len(names)-1 && !strings.Contains(use, "…") {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return a.complete(cmd, cmd.Parent().Name(), names[min(len(args)+1, len(names)-1)])
	}
}

// completeFlags has the values of a tree's flags completed. Only completion needs that.
func (a *app) completeFlags(root *cobra.Command) {
	choices := regexp.MustCompile(`: (\w+(?:, \w+)* or \w+)(?:$| \()`)
	walk(root, func(owner *cobra.Command) {
		owner.Flags().VisitAll(func(f *pflag.Flag) {
			// It fails for a flag that has been seen already.
			_ = owner.RegisterFlagCompletionFunc(f.Name, func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
				name, usage := pflag.UnquoteUsage(f)
				if listed := choices.FindStringSubmatch(strings.ReplaceAll(usage, " (default)", "")); listed != nil {
					return strings.Split(strings.Replace(listed[1], " or ", ", ", 1), ", "), cobra.ShellCompDirectiveNoFileComp
				}
				return a.complete(cmd, f.Name, name)
			})
		})
	})
}

// complete returns the values that there are for a name. It never starts the daemon.
func (a *app) complete(cmd *cobra.Command, owner, name string) (values []string, _ cobra.ShellCompDirective) {
	name = strings.TrimLeft(name, "[")
	if end := strings.IndexAny(name, "[]|…"); end >= 0 {
		name = name[:end]
	}
	if name == "DIR" || name == "FOLDER" {
		return nil, cobra.ShellCompDirectiveFilterDirs
	} else if slices.Contains([]string{"COMMAND", "FILE", "PATH", "SOURCE", "SRC", "DST"}, name) {
		return nil, cobra.ShellCompDirectiveDefault
	}
	list := cmp.Or(lists[name], lists[owner+" "+name])
	if list.method == "" || a.host.given() || a.open() != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	defer a.client.Close()
	params := object{}
	if spec, _ := findMethod(list.method); name == "SESSION" {
		params["all"] = true
	} else if _, has := spec.Params.FieldByName("Company"); has && cmd.Flags().Changed("company") {
		params["company"] = cmd.Flag("company").Value.String()
	}
	var rows []object
	if daemon, _ := launcher.Status(cmd.Context(), a.home); daemon.Version != nil {
		_ = a.client.Call(cmd.Context(), list.method, params, &rows) // else there is nothing to offer
	}
	for _, row := range rows {
		value, _ := row[list.field].(string)
		about, _ := cmp.Or(row["title"], row["status"]).(string)
		// The shells' scripts expand what they are given.
		if !strings.ContainsAny(value, "$`\\\"'(){}<>|&;*?[]~!") {
			values = append(values, plain(value)+"\t"+plain(about))
		}
	}
	return values, cobra.ShellCompDirectiveNoFileComp
}

// walk visits a command and all under it.
func walk(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, sub := range cmd.Commands() {
		walk(sub, visit)
	}
}
