#include "utils/start/term/terminal.h"

#include <locale.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>

#include "libutil/signals.h"

#define ESCAPE_MILLISECONDS 100
#define IN_SCRIPTS "In a script, use opcontrol and opreport."

struct op_error *op_terminal_check(void)
{
	if (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO))
		return NULL;
	return op_error_advise(op_error_new(ENOTTY, "standard %s is not a terminal",
					    isatty(STDIN_FILENO) ? "output" : "input"),
			       "Run it in one; over ssh, with ssh -t. " IN_SCRIPTS);
}

static struct op_error *refuse_type(const char *why)
{
	const char *type = getenv("TERM");
	return op_error_advise(
		op_error_new(ENOTSUP, "the terminal's type, TERM=%s, %s", type ? type : "", why),
		"Set one that this machine knows, as in TERM=xterm. " IN_SCRIPTS);
}

// Not safe in a handler, but the process is lost, and the terminal need not be.
static void restore_and_die(int signal)
{
	endwin();
	raise(signal);
}

static void restore_on_crashes(void)
{
	const int crashes[] = { SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL };
	for (size_t i = 0; i < OP_COUNT(crashes); i++) {
		struct sigaction before;
		if (sigaction(crashes[i], NULL, &before) == 0 && before.sa_handler == SIG_DFL)
			sigaction(crashes[i],
				  &(struct sigaction){ .sa_handler = restore_and_die,
						       .sa_flags = (int)SA_RESETHAND },
				  NULL);
	}
}

struct op_error *op_terminal_open(struct op_terminal *terminal)
{
	// If ssh has passed on a locale that is not installed here, it stays UTF-8.
	setlocale(LC_CTYPE, "");
	signal(SIGCHLD, SIG_DFL);
	OP_TRY(op_signals_open((const int[]){ SIGWINCH, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1,
					      SIGUSR2, SIGALRM, SIGXCPU, 0 },
			       &terminal->signals));
	// The terminal knows its size better than $LINES and $COLUMNS.
	use_tioctl(true);
	if (!(terminal->screen = newterm(NULL, stdout, stdin)))
		return refuse_type("is unknown");
	if (!tigetstr("cup"))
		return refuse_type("cannot move the cursor");
	restore_on_crashes();
	cbreak();
	noecho();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	if (!getenv("ESCDELAY"))
		set_escdelay(ESCAPE_MILLISECONDS);
	return NULL;
}

void op_terminal_release(struct op_terminal *terminal)
{
	if (!terminal->screen)
		return;
	endwin();
	delscreen(OP_TAKE(terminal->screen));
	op_close(&terminal->signals);
	const int handled[] = { SIGINT, SIGTERM, SIGTSTP, SIGWINCH }; // By ncurses.
	for (size_t i = 0; i < OP_COUNT(handled); i++)
		signal(handled[i], SIG_DFL);
	sigset_t none;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

void op_terminal_take_signals(struct op_terminal *terminal)
{
	struct signalfd_siginfo signal;
	while (read(terminal->signals, &signal, sizeof(signal)) == sizeof(signal)) {
		if (signal.ssi_signo == SIGWINCH)
			clearok(curscr, true);
		else
			terminal->ending_signal = (int)signal.ssi_signo;
	}
	// No signal tells of a change while we were suspended.
	struct winsize size;
	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col &&
	    is_term_resized(size.ws_row, size.ws_col))
		resizeterm(size.ws_row, size.ws_col);
}

// The letters in the sequence of a key that terminfo does not know must not pass for commands.
static bool skip_unknown_sequence(void)
{
	int next = getch();
	if (next != '[' && next != 'O') {
		if (next != ERR)
			ungetch(next);
		return false;
	}
	do
		next = getch();
	while ((next >= ' ' && next < '@') || next == '[');
	return true;
}

int op_terminal_key(void)
{
	wint_t code;
	int kind;
	do
		kind = get_wch(&code);
	while ((kind == KEY_CODE_YES && code == KEY_RESIZE) ||
	       (kind == OK && code == OP_KEY_ESCAPE && skip_unknown_sequence()));
	if (kind == ERR)
		return 0;
	int key = kind == KEY_CODE_YES ? -(int)code : (int)code;
	if (key == '\r' || key == OP_KEY(ENTER))
		return OP_KEY_ENTER;
	return key == '\b' || key == 0x7f ? OP_KEY(BACKSPACE) : key;
}
