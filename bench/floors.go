//go:build linux

package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	bolt "go.etcd.io/bbolt"
)

// echoCommand makes this program a server with one tool, which returns its input.
const echoCommand = "serve-echo"

type echoed struct {
	Text string `json:"text"`
}

func serveEcho() {
	s := server.NewMCPServer("echo", "1")
	s.AddTool(mcp.NewTool("echo"), func(_ context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		text := call.GetString("text", "")
		return mcp.NewToolResultStructured(echoed{text}, text), nil
	})
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	fmt.Printf("http://%s/mcp\n", listener.Addr())
	log.Fatal(http.Serve(listener, server.NewStreamableHTTPServer(s, server.WithStateLess(true))))
}

// echo returns what times one call to an echo server, in a process of its own as the daemon is.
func (r *rig) echo() func() time.Duration {
	cmd := r.command(r.home, must(os.Executable()), echoCommand)
	stdout := must(cmd.StdoutPipe())
	r.background(cmd)
	c := newClient(strings.TrimSpace(must(bufio.NewReader(stdout).ReadString('\n'))), "")
	return func() time.Duration {
		_, took := call[echoed](r.ctx, c, "echo", echoed{"Add a line to the notes"})
		return took
	}
}

// boltWrite returns what times one durable write of 1 KB.
func (r *rig) boltWrite() func() time.Duration {
	db := must(bolt.Open(r.path("floor.db"), 0o600, nil))
	r.later(func() { check(db.Close()) })
	return timing(func() {
		check(db.Update(func(tx *bolt.Tx) error {
			return must(tx.CreateBucketIfNotExists([]byte("floor"))).Put([]byte(rand.Text()), make([]byte, 1<<10))
		}))
	})
}
