package pluginhost

// A plugin's data and actions.

import (
	"context"
	"encoding/json"
	"maps"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/plugin"
)

func (h *Service) bindCalls(t *dispatch.Table) {
	dispatch.Bind(t, api.PluginData, h.data)
	dispatch.Bind(t, api.PluginAction, h.action)
}

func (h *Service) data(ctx context.Context, p api.PluginDataParams) (json.RawMessage, error) {
	ctx, w, company, done, err := h.reach(ctx, p.Plugin, p.Company, "")
	if err != nil {
		return nil, err
	}
	defer done()
	params := plugin.GetDataParams{Key: p.Key, CompanyID: company, Params: withCompany(p.Params, company)}
	result, err := Invoke(ctx, w, company, plugin.GetData, params, callTimeout)
	return result, explain(p.Plugin, err)
}

func (h *Service) action(ctx context.Context, p api.PluginCallParams) (json.RawMessage, error) {
	ctx, w, company, done, err := h.reach(ctx, p.Plugin, p.Company, "")
	if err != nil {
		return nil, err
	}
	defer done()
	actor := &plugin.ActionActor{Type: "user", UserID: new(dispatch.From(ctx).Caller.ID), CompanyID: &company}
	params := plugin.PerformActionParams{Key: p.Key, CompanyID: company, Params: withCompany(p.Params, company), ActorContext: actor}
	result, err := Invoke(ctx, w, company, plugin.PerformAction, params, callTimeout)
	return result, explain(p.Plugin, err)
}

// withCompany adds the company to a handler's parameters, which old SDKs do not do themselves.
func withCompany(params map[string]any, company string) plugin.Object {
	all := plugin.Object{}
	maps.Copy(all, params)
	all["companyId"] = company
	return all
}
