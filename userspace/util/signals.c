// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "util/signals.h"

#include <signal.h>
#include <stddef.h>

void catch_signal(int number, void (*handler)(int number))
{
	struct sigaction action = { .sa_handler = handler }, old;

	if (!sigaction(number, NULL, &old) && old.sa_handler == SIG_DFL)
		sigaction(number, &action, NULL);
}
