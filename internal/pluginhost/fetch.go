package pluginhost

// http.fetch, which the daemon makes under the plugin's network rules.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/proxy"
	"github.com/berth/berth/plugin"
)

const (
	fetchTimeout    = 30 * time.Second
	maxFetchHeaders = 256 << 10 // bytes, in a response
	smallText       = 256 << 10
	textLanes       = 4
)

func (h *Service) bindFetch(*dispatch.Table) { serve(h, plugin.HTTPFetch, fetch) }

func fetch(ctx context.Context, c *Call, p plugin.FetchParams) (plugin.FetchResult, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	defer context.AfterFunc(c.Worker.ctx, cancel)()
	req, err := fetchRequest(ctx, p)
	if err != nil {
		return plugin.FetchResult{}, plugin.Errorf(plugin.CodeInvalidParams, "cannot fetch: %.300v", err)
	}
	guard := &c.Worker.fence.guard
	rules := guard.Rules()
	result, err := c.Worker.fence.exchange(req)
	switch refusal, refused := errors.AsType[*proxy.Refusal](err); {
	case err == nil:
		return result, nil
	case refused:
		c.Worker.noteRefusal(refusal)
		return result, plugin.Errorf(plugin.CodeCapabilityDenied, "%s", refusal.PluginAdvice(c.Plugin.ID))
	case errors.Is(err, net.ErrClosed) && !slices.Equal(rules, guard.Rules()):
		return result, plugin.Errorf(plugin.CodeCapabilityDenied, "the owner denied %s during the fetch", req.URL.Host)
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return result, plugin.Errorf(plugin.CodeTimeout, "%s did not answer in full within %v", req.URL.Host, fetchTimeout)
	}
	return result, plugin.Errorf(plugin.CodeInternal, "cannot fetch from %s: %v", req.URL.Host, err)
}

func fetchRequest(ctx context.Context, p plugin.FetchParams) (*http.Request, error) {
	init := cmp.Or(p.Init, new(plugin.FetchInit))
	req, err := http.NewRequestWithContext(ctx, strings.ToUpper(init.Method), p.URL, strings.NewReader(init.Body))
	switch {
	case err != nil:
		return nil, err
	case req.URL.Scheme != "http" && req.URL.Scheme != "https" || req.URL.Host == "":
		return nil, errors.New("the url must start with http:// or https:// and a host")
	case req.Method == http.MethodConnect:
		return nil, errors.New("the method cannot be CONNECT")
	}
	if user := req.URL.User; user != nil {
		password, _ := user.Password()
		req.SetBasicAuth(user.Username(), password)
	}
	for name, value := range init.Headers {
		req.Header.Set(name, value)
	}
	req.Header.Del("Accept-Encoding") // the body must come back as text
	req.Header.Del("Upgrade")
	return req, nil
}

// exchange makes one request on a connection of its own, so that nothing outlasts the call.
func (f *fence) exchange(req *http.Request) (result plugin.FetchResult, err error) {
	transport := &http.Transport{DialContext: f.guard.DialContext, DisableKeepAlives: true, MaxResponseHeaderBytes: maxFetchHeaders}
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return result, err
	}
	defer resp.Body.Close()
	_, reason, _ := strings.Cut(resp.Status, " ")
	result = plugin.FetchResult{Status: resp.StatusCode, StatusText: latin1(reason), Headers: plugin.Strings{}}
	for name, values := range resp.Header {
		result.Headers[strings.ToLower(name)] = latin1(strings.Join(values, ", "))
	}
	switch resp.StatusCode {
	case http.StatusSwitchingProtocols, http.StatusNoContent, http.StatusResetContent, http.StatusNotModified:
		return result, nil // JavaScript's Response takes no body with these
	}
	body, err := f.read(req.Context(), resp.Body, "the response")
	result.Body = &body
	return result, err
}

// read returns the text of what, if that is within the limit. Large texts wait
// for one of a few lanes, so that a flood of calls does not read them all at once.
func (f *fence) read(ctx context.Context, r io.Reader, what string) (string, error) {
	var text strings.Builder
	if _, err := io.Copy(&text, io.LimitReader(r, smallText)); err != nil || text.Len() < smallText {
		return text.String(), err
	}
	release, err := f.lanes.Lock(ctx, f.large.Add(1)%textLanes)
	if err != nil {
		return "", err
	}
	defer release()
	if _, err = io.Copy(&text, io.LimitReader(r, api.MaxPluginText-smallText+1)); text.Len() > api.MaxPluginText {
		return "", fmt.Errorf("%s is larger than the limit of %d bytes", what, api.MaxPluginText)
	}
	return text.String(), err
}

// latin1 makes a character of each byte, which is all that JavaScript's Headers take.
func latin1(text string) string {
	chars := make([]rune, len(text))
	for i := range chars {
		chars[i] = rune(text[i])
	}
	return string(chars)
}
