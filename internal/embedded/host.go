package embedded

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"syscall"
)

const (
	hostCommand = "__host"
	// hostLockFD is where a host inherits its lock: the first descriptor after standard error.
	hostLockFD = 3
)

// hosted is what a server is started with.
type hosted struct {
	dataDir  string
	port     int
	password string
	args     []string
}

// A starter begins serving, sends to died if the server ends by itself, and
// returns how to stop it.
type starter func(h hosted, died chan<- error) (stop func(), err error)

var starters = map[string]starter{brokerServer: startBroker, engineServer: startEngine, modelServer: startOllama}

// HostIfAsked never returns in a process that was started to host a server.
// Call it first in main, and in the TestMain of tests that use servers.
func HostIfAsked() {
	if len(os.Args) < 5 || os.Args[1] != hostCommand {
		return
	}
	if err := host(serverFiles{server: os.Args[2], dataDir: os.Args[3]}, os.Args[4], os.Args[5:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		syscall.Exit(1)
	}
	// Not os.Exit, which under the race detector lingers and runs the engine's destructors.
	syscall.Exit(0)
}

func host(files serverFiles, portText string, args []string) error {
	syscall.CloseOnExec(hostLockFD)
	syscall.Umask(0o077)
	port, err := strconv.Atoi(portText)
	if err != nil {
		return err
	}
	password, err := os.ReadFile(passwordPath(files.dataDir))
	if err != nil {
		return err
	}
	if err := os.WriteFile(files.path("pid"), []byte(strconv.Itoa(os.Getpid())), 0o600); err != nil {
		return err
	}
	ended := make(chan error, 3)
	stop, err := starters[files.server](hosted{dataDir: files.dataDir, port: port, password: string(password), args: args}, ended)
	if err != nil {
		return err
	}
	defer stop()
	go func() { ended <- awaitLastUser(files) }()
	for !accepts(context.Background(), port) {
		if len(ended) > 0 {
			return <-ended
		}
		_ = pause(context.Background(), lockPollInterval)
	}
	if err := files.writePort("ready", port); err != nil {
		return err
	}
	err = <-ended
	_ = os.Remove(files.path("ready")) // The next starter removes it too.
	return err
}

// awaitLastUser keeps the lock until the process is gone, so that a newcomer
// waits for a fresh host and does not join a stopping one.
func awaitLastUser(files serverFiles) error {
	fd, err := syscall.Open(files.path("users"), syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	return syscall.Flock(fd, syscall.LOCK_EX)
}
