package embedded

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"text/template"

	"github.com/ebitengine/purego"
)

//go:embed engine.xml
var engineConfig string

// serveForever opens the HTTP listener, then keeps the engine's session alive.
// The native listener stays shut: one bad login on it aborts the engine.
const serveForever = "SYSTEM START LISTEN HTTP; SELECT sleepEachRow(3) FROM numbers(4000000000) SETTINGS max_block_size = 1 FORMAT Null"

// startEngine runs clickhouse-local from the engine library. It needs no
// orderly stop, since every insert is on disk before it is acknowledged.
func startEngine(h hosted, died chan<- error) (func(), error) {
	dir := filepath.Join(h.dataDir, engineServer)
	configPath := serverFiles{h.dataDir, engineServer}.path("xml")
	var config bytes.Buffer
	err := template.Must(template.New("engine").Parse(engineConfig)).Execute(&config, map[string]string{
		"ConfigPath": configPath, "User": User, "PasswordHash": fmt.Sprintf("%x", sha256.Sum256([]byte(h.password))),
		"Reader": reader, "ReaderHash": fmt.Sprintf("%x", sha256.Sum256([]byte(readerPassword(h.password)))),
	})
	if err != nil {
		return nil, err
	}
	if err := os.WriteFile(configPath, config.Bytes(), 0o600); err != nil {
		return nil, err
	}
	// The engine resolves file() against its working folder.
	if err := os.Chdir(dir); err != nil {
		return nil, err
	}
	library, err := purego.Dlopen(h.args[0], purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, fmt.Errorf("load the engine library: %w", err)
	}
	var (
		setSignalHandlers func(enabled int32)
		run               func(argc int32, argv **byte) uintptr
		resultError       func(result uintptr) string
	)
	purego.RegisterLibFunc(&setSignalHandlers, library, "chdb_set_signal_handlers_enabled")
	purego.RegisterLibFunc(&run, library, "chdb_query_cmdline")
	purego.RegisterLibFunc(&resultError, library, "chdb_result_error")
	setSignalHandlers(0)
	// Go spares only its own threads this signal, so a client that hung up would kill the engine.
	signal.Ignore(syscall.SIGPIPE)

	var argv []*byte
	for _, arg := range []string{
		"clickhouse", "--path=" + dir, "--config-file=" + configPath,
		"--listen_host=127.0.0.1", "--http_port=" + strconv.Itoa(h.port), "--tcp_port=0", "--query=" + serveForever,
	} {
		argv = append(argv, &append([]byte(arg), 0)[0])
	}
	go func() {
		result := run(int32(len(argv)), &argv[0])
		runtime.KeepAlive(argv)
		died <- fmt.Errorf("the engine stopped: %s", resultError(result))
	}()
	return func() {}, nil
}
