package cli

// This file is berth web: it starts, describes and stops the daemon's HTTP listener.

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
)

const noConsole = "berth: this berth was built without the console, so it serves only the API. go install leaves it out.\n" +
	"For the console, install berth from its archive or .deb, or run make in its source folder with Node.js; then run berth daemon restart."

func (a *app) webCommand() *cobra.Command {
	var (
		p      api.WebStartParams
		noOpen bool
	)
	cmd := a.command("web", "Serve the console and the HTTP API, and print a sign-in link", func(ctx context.Context, _ []string) (err error) {
		for _, path := range []*string{&p.TLSCert, &p.TLSKey} {
			if *path != "" {
				if *path, err = absolute(ctx, *path); err != nil {
					return err
				}
			}
		}
		p.Token = a.json
		link, err := client.Do(ctx, a.client, api.WebStart, p)
		if err != nil {
			return err
		}
		if err := a.print(link, func() string { return plain(link.URL) + "\n" }); err != nil {
			return err
		}
		if !link.Console {
			fmt.Fprintln(os.Stderr, noConsole)
		} else if !a.json {
			if isTerminal(os.Stderr) {
				fmt.Fprintf(os.Stderr, "The link signs one browser in, within %.0f minutes. berth web stop ends the serving.\n", api.LinkLifetime.Minutes())
			}
			if !noOpen && !a.host.given() { // a link is that machine's word, and often for its loopback
				openBrowser(link.URL)
			}
		}
		return nil
	})
	cmd.Long = `Have the daemon serve the console and the HTTP API, and print a link that signs
one browser in. With --json there is also a bearer token.

The daemon goes on serving, across its restarts, until berth web stop. Run again
with no settings, this only makes a new link. With any, it replaces them all.`
	flags := cmd.Flags()
	flags.StringVar(&p.Listen, "listen", "", "the `HOST:PORT` to listen on (default: 127.0.0.1, on the port of last time or a free one)")
	flags.BoolVar(&noOpen, "no-open", false, "do not open a browser")
	flags.StringVar(&p.TLSCert, "tls-cert", "", "serve HTTPS with the certificate in this PEM `FILE`")
	flags.StringVar(&p.TLSKey, "tls-key", "", "the PEM `FILE` of the certificate's key")
	flags.BoolVar(&p.Insecure, "insecure", false, "allow plain HTTP on an address that is not loopback")
	flags.StringArrayVar(&p.Public, "public", nil, "a `URL` at which a proxy or tunnel shows the listener; links use the first")
	flags.StringArrayVar(&p.AllowOrigins, "allow-origin", nil, "let pages from this `URL` use the API; repeatable")
	cmd.AddCommand(a.webStatusCommand(), a.webRevokeCommand(),
		a.changing("stop", "Stop serving, and revoke every link, cookie and token", func(ctx context.Context, _ []string) error {
			return do(ctx, a, api.WebStop, a.operation())
		}))
	return cmd
}

// openBrowser does its best: the link has been printed anyway.
func openBrowser(url string) {
	opener := os.Getenv("BROWSER")
	switch {
	case opener != "":
	case runtime.GOOS == "darwin":
		opener = "open"
	case os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != "":
		opener = "xdg-open"
	default: // a text browser would spend the link
		return
	}
	cmd := exec.Command(opener, url)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		fmt.Fprintf(os.Stderr, "berth: cannot start a browser (%s); open the link yourself\n", plain(err.Error()))
	}
}

// warnOfCookies is for a command that puts a sandbox's server on the console's host.
func (a *app) warnOfCookies(ctx context.Context) {
	w, err := client.Do(ctx, a.client, api.WebStatus, api.Empty{})
	shared := strings.HasPrefix(w.Listen, "127.0.0.1:") || strings.HasPrefix(w.Listen, "localhost:")
	if err == nil && shared && !a.json && slices.ContainsFunc(w.Credentials, func(c api.Credential) bool { return c.Kind == api.CredentialCookie }) {
		fmt.Fprintln(os.Stderr, "berth: a browser sends the console's cookie to every port of its host, this one too; open it in a private window")
	}
}

func (a *app) webStatusCommand() *cobra.Command {
	return a.command("status", "Say where HTTP is served, and who is signed in", func(ctx context.Context, _ []string) error {
		status, err := client.Do(ctx, a.client, api.WebStatus, api.Empty{})
		if err != nil {
			return err
		}
		return a.print(status, func() string { return describeWeb(status) })
	})
}

func describeWeb(w api.Web) string {
	text := "not serving; berth web starts\n"
	if w.Running {
		text = fmt.Sprintf("serving %s, listening on %s\n", plain(w.Origin), plain(w.Listen))
	} else if w.Error != "" {
		text = "not serving: " + plain(w.Error) + "\n"
	}
	if len(w.AllowOrigins) > 0 {
		text += "allowed origins: " + strings.Join(w.AllowOrigins, " ") + "\n"
	}
	if len(w.Credentials) == 0 {
		return text
	}
	t := newTable("ID", "KIND", "FOR", "AGE", "LAST USED")
	for _, c := range w.Credentials {
		used := cell{"never", dim}
		if c.UsedAt != nil {
			used = cell{text: age(*c.UsedAt)}
		}
		t.add(c.ID, c.Kind, c.Subject, age(c.CreatedAt), used)
	}
	return text + "\n" + t.String()
}

func (a *app) webRevokeCommand() *cobra.Command {
	var p api.WebRevokeParams
	cmd := a.changing("revoke [ID]", "Revoke a link, cookie or token, and close its connections", func(ctx context.Context, args []string) error {
		p.Op, p.ID = a.operation(), append(args, "")[0]
		return do(ctx, a, api.WebRevoke, p)
	})
	cmd.Flags().BoolVar(&p.All, "all", false, "revoke all of them")
	return cmd
}
