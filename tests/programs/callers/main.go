// Loops around runtime.Callers, which runs on the system stack, and keeps the collector busy.
package main

import (
	"runtime"
	"time"
)

var kept []byte
var inC = func() {}

//go:noinline
func hot() {
	var callers [16]uintptr
	for i := 0; i < 100; i++ {
		runtime.Callers(0, callers[:])
		kept = make([]byte, 1000)
	}
	for i := 0; i < 100000; i++ {
		kept[i%1000]++
	}
}

//go:noinline
func outer() {
	hot()
	inC()
}

func main() {
	for i := 0; i < 1000; i++ {
		outer()
		time.Now()
	}
}
