package onnx

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"
)

// Session is a loaded network. Each call of Run uses its caller's thread alone,
// so concurrent calls share the weights and never wait for each other.
type Session struct {
	library *library
	handle  uintptr
}

// Matrix is a named input or output of a network, row by row. It is not empty.
type Matrix[T int64 | float32] struct {
	Name   string
	Rows   int
	Values []T
}

// Open loads a network. libraryPath is ONNX Runtime's shared library.
func Open(libraryPath, networkPath string) (*Session, error) {
	l, err := load(libraryPath)
	if err != nil {
		return nil, fmt.Errorf("load ONNX Runtime: %w", err)
	}
	var options uintptr
	if err := l.check(l.createOptions(&options)); err != nil {
		return nil, err
	}
	defer l.releaseOptions(options)
	// A memory pattern is kept for every shape of input, and there are hundreds.
	err = errors.Join(l.check(l.setThreads(options, 1)), l.check(l.setOptimization(options, allOptimizations)), l.check(l.disableMemoryPattern(options)))
	if err != nil {
		return nil, err
	}
	s := &Session{library: l}
	if err := l.check(l.createSession(l.environment, networkPath, options, &s.handle)); err != nil {
		return nil, err
	}
	return s, nil
}

// Run fills the output's values.
func (s *Session) Run(inputs []Matrix[int64], output Matrix[float32]) error {
	c := call{library: s.library}
	defer c.release()
	for _, input := range inputs {
		if err := bind(&c, input, int64Elements); err != nil {
			return err
		}
	}
	if err := bind(&c, output, float32Elements); err != nil {
		return err
	}
	last := len(inputs)
	return c.check(c.run(s.handle, 0, &c.names[0], &c.tensors[0], uintptr(last), &c.names[last], 1, &c.tensors[last]))
}

// Close frees the network. No call of Run may be under way.
func (s *Session) Close() { s.library.releaseSession(s.handle) }

// call is the tensors of one run. They are views of Go's memory, which is pinned meanwhile.
type call struct {
	*library
	pins    runtime.Pinner
	names   []*byte
	tensors []uintptr
}

func bind[T int64 | float32](c *call, m Matrix[T], elements int32) error {
	name, data := &append([]byte(m.Name), 0)[0], (*byte)(unsafe.Pointer(&m.Values[0]))
	c.pins.Pin(name)
	c.pins.Pin(data)
	shape, bytes := [2]int64{int64(m.Rows), int64(len(m.Values) / m.Rows)}, uintptr(len(m.Values))*unsafe.Sizeof(m.Values[0])
	var tensor uintptr
	if err := c.check(c.createTensor(c.cpuMemory, data, bytes, &shape[0], uintptr(len(shape)), elements, &tensor)); err != nil {
		return err
	}
	c.names, c.tensors = append(c.names, name), append(c.tensors, tensor)
	return nil
}

func (c *call) release() {
	for _, tensor := range c.tensors {
		c.releaseValue(tensor)
	}
	c.pins.Unpin()
}
