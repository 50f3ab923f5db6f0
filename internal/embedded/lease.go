// Package embedded installs and runs the broker, the ClickHouse engine and the
// model server that stand in for outside services.
//
// Each server lives in a host process, which is this binary started again. Two
// file locks govern it. Every user holds a shared lock on the "users" file, and
// the host exits once it gets that lock for itself, so a server ends with its
// last user even after kill -9. The host holds the "host" lock for life, so
// whoever can take that lock knows that it must start one.
package embedded

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockPollInterval = 10 * time.Millisecond
	watchInterval    = time.Second
	startTimeout     = 2 * time.Minute
	stopTimeout      = 10 * time.Second
	startAttempts    = 3
)

// Lease keeps a server running until it is closed, and restarts it if it dies.
type Lease struct {
	// Address is the server's host and port, on loopback.
	Address string

	files     serverFiles
	args      []string
	users     *flock.Flock
	stopWatch context.CancelFunc
	watchDone chan struct{}
}

func acquire(ctx context.Context, files serverFiles, args ...string) (*Lease, error) {
	lease := &Lease{files: files, args: args, users: flock.New(files.path("users")), watchDone: make(chan struct{})}
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	if _, err := lease.users.TryRLockContext(ctx, lockPollInterval); err != nil {
		return nil, fmt.Errorf("lock the data folder: %w", err)
	}
	port, err := lease.awaitReady(ctx)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start the embedded %s: %w", files.server, err), lease.users.Close())
	}
	lease.Address = loopback(port)
	var watchCtx context.Context
	watchCtx, lease.stopWatch = context.WithCancel(context.WithoutCancel(ctx))
	go lease.watch(watchCtx, port)
	return lease, nil
}

func (l *Lease) awaitReady(ctx context.Context) (int, error) {
	for attempts := 0; ; {
		started, err := l.startIfAbsent(func() (int, error) {
			if attempts == startAttempts {
				return 0, fmt.Errorf("it stopped at once: %s (see %s)", l.files.lastLogLine(), l.files.path("log"))
			}
			return l.files.choosePort()
		})
		if err != nil {
			return 0, err
		}
		if started {
			attempts++
		} else if port, ready := l.files.readPort("ready"); ready && accepts(ctx, port) {
			return port, nil
		}
		if err := pause(ctx, lockPollInterval); err != nil {
			return 0, err
		}
	}
}

// watch restarts a dead host on the same port, where its clients are retrying.
func (l *Lease) watch(ctx context.Context, port int) {
	defer close(l.watchDone)
	for pause(ctx, watchInterval) == nil {
		_, _ = l.startIfAbsent(func() (int, error) { return port, nil }) // The clients report the outage.
	}
}

// startIfAbsent hands the host lock to a new host process, unless one holds it.
func (l *Lease) startIfAbsent(choosePort func() (int, error)) (started bool, err error) {
	hostLock, err := l.files.tryHostLock()
	if hostLock == nil {
		return false, err
	}
	defer hostLock.Close()
	port, err := choosePort()
	if err != nil {
		return false, err
	}
	if err := os.RemoveAll(l.files.path("ready")); err != nil {
		return false, err
	}
	self, err := os.Executable()
	if err != nil {
		return false, err
	}
	// The last host's log may say why it died.
	_ = os.Rename(l.files.path("log"), l.files.path("log.old"))
	log, err := os.OpenFile(l.files.path("log"), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return false, err
	}
	host := exec.Command(self, append([]string{hostCommand, l.files.server, l.files.dataDir, strconv.Itoa(port)}, l.args...)...) //nolint:noctx // The host outlives this process.
	host.Stdout, host.Stderr, host.ExtraFiles = log, log, []*os.File{hostLock}
	// Its own session keeps Ctrl-C from reaching the server before its users have flushed.
	host.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := host.Start(); err != nil {
		return false, errors.Join(err, log.Close())
	}
	go func() {
		defer log.Close()
		// A host that a signal ends cannot say so itself.
		if err := host.Wait(); err != nil && !host.ProcessState.Exited() {
			fmt.Fprintln(log, err)
		}
	}()
	return true, nil
}

// Close gives the server up. The last user waits for it to stop, so that the
// data folder may be copied or removed at once.
func (l *Lease) Close() error {
	l.stopWatch()
	<-l.watchDone
	if err := l.users.Unlock(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	for {
		hostLock, err := l.files.tryHostLock()
		if hostLock != nil {
			return hostLock.Close()
		}
		if err != nil || l.othersRemain() {
			return err
		}
		if pause(ctx, lockPollInterval) != nil {
			return fmt.Errorf("the embedded %s is slow to stop (see %s)", l.files.server, l.files.path("log"))
		}
	}
}

// othersRemain tells other users' shared locks from a stopping host's exclusive one.
func (l *Lease) othersRemain() bool {
	defer l.users.Close()
	if alone, _ := l.users.TryLock(); alone {
		return false
	}
	shared, _ := l.users.TryRLock()
	return shared
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
