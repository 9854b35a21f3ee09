// Takes the terminal over, and gives it back.
#pragma once

#define NCURSES_WIDECHAR 1
#include <curses.h>

#include "libutil/error.h"

// A key is a character, or one of ncurses's KEY_* codes made negative.
#define OP_KEY(name) (-KEY_##name)
#define OP_CONTROL(letter) ((letter)&0x1f)
#define OP_KEY_ENTER '\n'
#define OP_KEY_ESCAPE 0x1b

/** A zeroed one is closed. */
struct op_terminal {
	SCREEN *screen;
	int signals;
	int ending_signal; // One that asks us to end; or 0.
};

/** Without touching it: fails if there is none. */
struct op_error *op_terminal_check(void);
struct op_error *op_terminal_open(struct op_terminal *terminal);
/** Also lets signals end the program again. */
void op_terminal_release(struct op_terminal *terminal);

/** Follow a change of size, and note a signal to end. */
void op_terminal_take_signals(struct op_terminal *terminal);
/** 0 if none is waiting. */
int op_terminal_key(void);
