package daemon

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
)

// webListener keeps the HTTP server on the address that the settings now name.
type webListener struct {
	server *http.Server
	log    *slog.Logger

	mu       sync.Mutex
	address  string
	listener net.Listener
	problem  string
}

func (w *webListener) listenOn(address string) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if address == "" {
		w.problem = "cannot serve MCP over HTTP while the settings have a mistake; `deputy doctor` shows it"
		return errors.New(w.problem)
	}
	if w.listener != nil {
		if address == w.address {
			return nil
		}
		w.listener.Close() // first, since the new address may have the same port
		w.listener = nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		err = fmt.Errorf("cannot serve MCP over HTTP: %w; free the port, or set another listen address", err)
		if err.Error() != w.problem {
			w.log.Warn(err.Error())
		}
		w.problem = err.Error()
		return err
	}
	w.address, w.listener, w.problem = address, listener, ""
	w.log.Info("serving MCP", "url", w.url())
	if tcp, ok := listener.Addr().(*net.TCPAddr); ok && !tcp.IP.IsLoopback() {
		w.log.Warn("this address is not loopback, and deputy speaks plain HTTP; put an HTTPS proxy in front")
	}
	go func() { _ = w.server.Serve(listener) }() // until the listener is closed
	return nil
}

func (w *webListener) state() (url, problem string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.listener == nil {
		return "", w.problem
	}
	return w.url(), ""
}

func (w *webListener) url() string { return "http://" + w.listener.Addr().String() + "/mcp" }
