package embedded

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/google/renameio/v2"
)

// Ports come from below the ephemeral range, so that no outgoing connection
// takes one while its server restarts.
const (
	firstPort    = 20000
	portCount    = 12000
	portAttempts = 100
)

// serverFiles locates one server's locks, port and log.
type serverFiles struct {
	dataDir string
	server  string
}

func (f serverFiles) path(kind string) string {
	return filepath.Join(f.dataDir, runFolder, f.server+"."+kind)
}

// tryHostLock returns the locked file, or nil if a host holds the lock. A child
// process can inherit this lock, which is why it is not a flock.Flock.
func (f serverFiles) tryHostLock() (*os.File, error) {
	file, err := os.OpenFile(f.path("host"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
	if err == nil {
		return file, nil
	}
	if errors.Is(err, syscall.EWOULDBLOCK) {
		err = nil
	}
	return nil, errors.Join(err, file.Close())
}

func (f serverFiles) readPort(kind string) (int, bool) {
	text, _ := os.ReadFile(f.path(kind)) // An absent file is an absent port.
	port, err := strconv.Atoi(string(text))
	return port, err == nil
}

func (f serverFiles) writePort(kind string, port int) error {
	return renameio.WriteFile(f.path(kind), []byte(strconv.Itoa(port)), 0o600)
}

// choosePort prefers the last one, so that outside clients keep their settings.
func (f serverFiles) choosePort() (int, error) {
	if port, saved := f.readPort("port"); saved && free(port) {
		return port, nil
	}
	for range portAttempts {
		if port := firstPort + rand.IntN(portCount); free(port) {
			return port, f.writePort("port", port)
		}
	}
	return 0, errors.New("no loopback port is free")
}

func (f serverFiles) lastLogLine() string {
	log, _ := os.ReadFile(f.path("log")) // Only decorates another error.
	return lastLines(string(log), 1)
}

func loopback(port int) string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(port)) }

func free(port int) bool {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", loopback(port))
	return err == nil && listener.Close() == nil
}

func accepts(ctx context.Context, port int) bool {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", loopback(port))
	return err == nil && conn.Close() == nil
}
