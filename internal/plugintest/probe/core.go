package main

// What every probe does: echo, config, logs, health, and ways to misbehave.

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/berth/berth/plugin"
)

func init() { features["core"] = core }

type coreParams struct {
	Text  any
	Of    string
	Lines int
}

func core(_ context.Context, w *plugin.Worker, host *plugin.Host) error {
	var (
		mu      sync.Mutex
		configs plugin.List[plugin.Object]
		kept    context.Context
		status  = "ok"
	)
	locked := func(key string, handle func(context.Context, coreParams) any) {
		action(w, key, func(ctx context.Context, p coreParams) (any, error) {
			mu.Lock()
			defer mu.Unlock()
			return handle(ctx, p), nil
		})
	}
	say := func(ctx context.Context, level, text string, meta plugin.Object) (plugin.Void, error) {
		return plugin.Log.Call(ctx, host, plugin.LogParams{Level: level, Message: text, Meta: meta})
	}
	config := func(ctx context.Context, p coreParams) any {
		config, err := plugin.ConfigGet.Call(ctx, host, plugin.ConfigGetParams{CompanyID: p.Of})
		if err != nil {
			return plugin.CodeOf(err)
		}
		return config
	}

	w.Data("echo", func(_ context.Context, _ *plugin.Host, p plugin.GetDataParams) (any, error) {
		return p.Params["text"], nil
	})
	locked("echo", func(_ context.Context, p coreParams) any { return p.Text })
	locked("env", func(context.Context, coreParams) any {
		names := os.Environ()
		for i := range names {
			names[i], _, _ = strings.Cut(names[i], "=")
		}
		slices.Sort(names)
		return names
	})
	action(w, "log", func(ctx context.Context, p coreParams) (any, error) {
		return say(ctx, "warn", fmt.Sprint(p.Text), plugin.Object{"n": 1})
	})
	locked("degrade", func(context.Context, coreParams) any { status = "degraded"; return nil })
	locked("configs", func(context.Context, coreParams) any { return configs })
	locked("config", config)
	locked("keep", func(ctx context.Context, _ coreParams) any { kept = context.WithoutCancel(ctx); return nil })
	locked("config.stale", func(_ context.Context, p coreParams) any { return config(kept, p) })
	locked("config.unscoped", func(_ context.Context, p coreParams) any { return config(host.Context(), p) })

	action(w, "hang", func(ctx context.Context, _ coreParams) (any, error) {
		_, err := say(ctx, "info", "hanging", nil)
		<-ctx.Done()
		return nil, err
	})
	locked("crash", func(context.Context, coreParams) any { os.Exit(3); return nil })
	locked("noise", func(_ context.Context, p coreParams) any {
		for i := range p.Lines {
			fmt.Println("noise", i)
			fmt.Fprintln(os.Stderr, "grumble", i)
		}
		return nil
	})
	action(w, "spawn", func(context.Context, coreParams) (any, error) {
		cmd := exec.Command("sh", "-c", `trap "" TERM HUP; exec sleep 600`)
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		if err := cmd.Start(); err != nil {
			return nil, err
		}
		return cmd.Process.Pid, nil
	})

	plugin.Handle(w, plugin.Health, func(context.Context, *plugin.Host, struct{}) (plugin.HealthResult, error) {
		mu.Lock()
		defer mu.Unlock()
		return plugin.HealthResult{Status: status}, nil
	})
	plugin.Handle(w, plugin.Shutdown, func(ctx context.Context, _ *plugin.Host, _ struct{}) (plugin.Void, error) {
		return say(ctx, "info", "shutting down", nil)
	})
	plugin.Handle(w, plugin.ConfigChanged, func(_ context.Context, _ *plugin.Host, p plugin.ConfigChangedParams) (plugin.Void, error) {
		mu.Lock()
		defer mu.Unlock()
		configs = append(configs, p.Config)
		return plugin.Void{}, nil
	})
	plugin.Handle(w, plugin.ValidateConfig, validateConfig)
	return nil
}

func validateConfig(_ context.Context, _ *plugin.Host, p plugin.ValidateConfigParams) (plugin.ValidateConfigResult, error) {
	switch p.Config["greeting"] {
	case "rude":
		return plugin.ValidateConfigResult{Errors: []string{"be polite"}}, nil
	case "":
		return plugin.ValidateConfigResult{OK: true, Warnings: []string{"say something"}}, nil
	}
	return plugin.ValidateConfigResult{OK: true}, nil
}
