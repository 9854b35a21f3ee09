// Signals as a descriptor, for programs built around poll().
#pragma once

#include <pthread.h>
#include <signal.h>

#include "libutil/error.h"

/**
 * Block the signals of a zero-ended list, and give a signalfd that yields them, even those that
 * were ignored. Also ignore SIGPIPE and SIGXFSZ, so that a failed write is an error and no death.
 */
struct op_error *op_signals_open(const int *signals, int *ret);
bool op_signal_is_ignored(int signal);
/** As pthread_create(), for a thread that leaves all signals to the others. */
int op_start_thread(pthread_t *thread, void *(*run)(void *argument), void *argument);
