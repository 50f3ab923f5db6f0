package embedded

import "syscall"

// macOS has no parent-death signal; the host stops its child on every orderly exit.
func dieWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
