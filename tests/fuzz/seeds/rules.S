// Rules that compilers seldom write, and the x86 code that the unwinder knows by its bytes.
	.text
	.cfi_startproc
	.cfi_signal_frame
	.cfi_escape 0x0f, 3, 0x77, 16, 0x06 // The CFA is *(register 7 + 16).
	.cfi_escape 0x10, 16, 2, 0x77, 8    // Register 16 is at register 7 + 8.
	.fill 16, 1, 0x90
	.cfi_endproc

	.cfi_startproc
	.cfi_escape 0x0f, 11, 0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22 // A PLT's.
	.fill 8, 1, 0x90
	.cfi_def_cfa 3, 16
	.cfi_register 6, 1
	.cfi_escape 0x14, 2, 2 // Register 2 is an offset from the CFA.
	.cfi_escape 0x16, 0, 6, 0x12, 0x14, 0x1f, 0x20, 0x23, 8
	.fill 8, 1, 0x90
	.cfi_undefined 16
	.fill 8, 1, 0x90
	.cfi_endproc

	.ascii "\x0f\x05\x48\x85\xc0\x7c\x05\x74\x01\xc3"
	.ascii "\x0f\x05\x85\xc0\x75\x08\x31\xed\x5f\x41\xff\xd1\x90\x90"
	.ascii "\x48\xc7\xc0\x0f\0\0\0\x0f\x05\x90"
	.ascii "\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff"
	.ascii "\x48\x8b\xa2\xa0\0\0\0\x48\x8b\x9a\x80\0\0\0\x31\xc0\xc3"
	.ascii "\x8d\x24\x9c\x83\x3c\x24\0\x74\x51\x8b\x78\x24\x8b\x70\x28\x8b\x68\x2c"

	.cfi_startproc
	.cfi_escape 0x80, 3, 0x0c, 2, 8, 0x0c, 1, 4 // As libgcc's throw: ax is saved, and cx is the base.
	.ascii "\xe8\0\0\0\0\xe8\0\0\0\0\x48\x89\xcc\xc3"
	.cfi_endproc
