package pluginhost

// Handing a worker the secrets that its config refers to, and no others.

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/plugin"
)

const maxResolutions = 30 // in a minute, for one plugin and company

func (h *Service) bindSecrets(*dispatch.Table) { serve(h, plugin.SecretsResolve, h.resolveSecret) }

func (h *Service) resolveSecret(_ context.Context, c *Call, p plugin.SecretResolveParams) (string, error) {
	if err := c.NeedCompany(); err != nil {
		return "", err
	}
	var ref plugin.SecretRef
	switch {
	case json.Unmarshal(p.SecretRef, &ref) != nil || ref.Type != "secret_ref" || ref.SecretID == "":
		return "", plugin.Errorf(plugin.CodeInvalidParams, `secretRef is {"type": "secret_ref", "secretId": NAME}, as in the config`)
	case !slices.Contains([]string{"", "null", `"latest"`}, string(ref.Version)):
		return "", plugin.Errorf(plugin.CodeInvalidParams, "berth keeps only the latest version of a secret; leave version out")
	case !c.Worker.resolutions.allow(c.Company, time.Now()):
		return "", plugin.Errorf(plugin.CodeInternal, "the limit is %d secrets a minute for each company; try again later", maxResolutions)
	case !refersTo(map[string]any(c.Plugin.Config(c.Company)), "", ref.SecretID, p.ConfigPath):
		return "", plugin.Errorf(plugin.CodeScopeDenied, "%s does not refer to the secret %.80q; the owner can add it with berth plugin config",
			strings.TrimSuffix("the company's config at "+shorten(p.ConfigPath, 80), " at "), ref.SecretID)
	}
	value, found, err := h.Secrets.Get(ref.SecretID)
	if err == nil && !found {
		err = plugin.Errorf(plugin.CodeInternal, "there is no secret %.80q; the owner can store it with berth secret set", ref.SecretID)
	}
	return value, err
}

// refersTo reports whether the part of a config at path has a reference to a secret.
// Unless wanted is "", only one at that dotted path counts.
func refersTo(part any, path, secret, wanted string) bool {
	below := func(key string, child any) bool { return refersTo(child, path+"."+key, secret, wanted) }
	switch part := part.(type) {
	case map[string]any:
		if part["type"] == "secret_ref" {
			return part["secretId"] == secret && (wanted == "" || path == "."+wanted)
		}
		for key, child := range part {
			if below(key, child) {
				return true
			}
		}
	case []any:
		for i, child := range part {
			if below(strconv.Itoa(i), child) {
				return true
			}
		}
	}
	return false
}

// resolutions are the times at which a plugin last asked for secrets.
type resolutions struct {
	mu     sync.Mutex
	recent map[string][]time.Time // by company
}

func (r *resolutions) allow(company string, now time.Time) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.recent == nil {
		r.recent = map[string][]time.Time{}
	}
	times := slices.DeleteFunc(r.recent[company], func(t time.Time) bool { return now.Sub(t) >= time.Minute })
	allowed := len(times) < maxResolutions
	if allowed {
		times = append(times, now)
	}
	r.recent[company] = times
	return allowed
}
