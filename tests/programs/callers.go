// All its time is in spin and below, for a third of a second.
package main

import (
	"runtime"
	"time"
)

var sink int

func depth(frames []uintptr) int {
	return runtime.Callers(0, frames) // depth's line
}

func deeper(frames []uintptr) int {
	return depth(frames) + sink
}

//go:noinline
func spin[T int | uint](rounds T) {
	var frames [8]uintptr
	for i := T(0); i < rounds; i++ {
		sink += deeper(frames[:]) // spin's line
	}
}

func main() {
	for start := time.Now(); time.Since(start) < time.Second/3; {
		spin(1000)
	}
}
