package main

// __attribute__((noinline)) void in_c(void) { for (volatile int i = 0; i < 150000; i++); }
import "C"

func init() {
	inC = func() { C.in_c() }
}
