package client_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
)

// Start a program in a terminal, answer its question, and read its screen.
func Example() {
	ctx := context.Background()
	c := client.New(nil)
	defer c.Close()

	session, err := client.Do(ctx, c, api.SessionRun, api.RunParams{
		Cwd: "/", Command: []string{"sh", "-c", `printf 'name? '; read name; echo "hello, $name"`},
	})
	check(err)
	_, err = client.Do(ctx, c, api.SessionExpect, api.ExpectParams{Session: session.ID, Pattern: `name\? `})
	check(err)
	_, err = client.Do(ctx, c, api.SessionType, api.TypeParams{Session: session.ID, Text: "Ada", Enter: true})
	check(err)
	session, err = client.Do(ctx, c, api.SessionWait, api.WaitParams{Session: session.ID})
	check(err)
	screen, err := client.Do(ctx, c, api.SessionScreen, api.ScreenParams{Session: session.ID})
	check(err)

	fmt.Print(screen.Text)
	fmt.Println(session.Status, *session.ExitCode)
	// Output:
	// name? Ada
	// hello, Ada
	// exited 0
}

// Use a piped session as a filter.
func ExampleClient_Attach() {
	ctx := context.Background()
	c := client.New(nil)
	defer c.Close()

	session, err := client.Do(ctx, c, api.SessionRun, api.RunParams{Cwd: "/", Command: []string{"sort"}, Mode: api.Pipe, Lossless: true})
	check(err)
	at, err := c.Attach(ctx, session.ID, nil)
	check(err)
	defer at.Close()
	_, err = io.WriteString(at, "pear\napple\n")
	check(err)
	check(at.CloseInput())
	check(at.Copy(ctx, os.Stdout, os.Stderr))
	// Output:
	// apple
	// pear
}

// Follow a session's output from an offset.
func ExampleClient_Logs() {
	ctx := context.Background()
	c := client.New(nil)
	defer c.Close()

	session, err := client.Do(ctx, c, api.SessionRun, api.RunParams{Cwd: "/", Command: []string{"echo", "seen, and new"}, Mode: api.Pipe})
	check(err)
	check(c.Logs(ctx, os.Stdout, api.LogsParams{Session: session.ID, From: new(int64(6)), Follow: true}, nil))
	// Output: and new
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}
