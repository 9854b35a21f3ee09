// The least that libop/go_module.c takes for a Go program: of Go 1.20 with NEW, or else of 1.18.
#ifdef NEW
#define WORD .quad
#define START_LINE .long 10;
#else
#define WORD .long
#define START_LINE
#endif
#define FUNCTION(entry, name, flags) \
	.long entry, name - names, 0, 0, frames - runs, zeros - runs, lines - runs, 3, 0; \
	START_LINE .byte 0, flags, 0, 4; .long 0, 0, inlining - runs, 0, 0, 0, 0

	.text
text:	.fill 96, 1, 0x90

	.section .go.buildinfo, "aw"
	.byte 0

	.section .gopclntab, "a"
#ifdef NEW
table:	.long 0xfffffff1
#else
table:	.long 0xfffffff0
#endif
	.byte 0, 0, 1, __SIZEOF_POINTER__
	WORD 3, 1, 0, names - table, units - table, files - table, runs - table, functions - table
names:
main:	.asciz "main.main"
inner:	.asciz "main.inlined"
preempt: .asciz "runtime.asyncPreempt"
exit:	.asciz "runtime.goexit"
units:	.long 0
files:	.asciz "main.go"
runs:	.byte 0
frames:	.byte 2, 4, 32, 24, 31, 4, 0
zeros:	.byte 2, 32, 0
lines:	.byte 22, 8, 2, 24, 0
inlining: .byte 0, 8, 2, 8, 1, 16, 0
functions:
	.long 0, 1f - functions, 32, 2f - functions, 64, 3f - functions, 96
1:	FUNCTION(0, main, 0)
2:	FUNCTION(32, preempt, 2)
3:	FUNCTION(64, exit, 1)
#ifdef NEW
tree:	.long 0, inner - names, 2, 20
#else
tree:	.long 0, 0, 0, inner - names, 2
#endif

	.section .noptrdata, "aw"
	WORD table, names
	.fill 19, __SIZEOF_POINTER__, 0
	WORD text + 96, text
	.fill 15, __SIZEOF_POINTER__, 0
	WORD tree, 0, tree
