/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef UTIL_SIGNALS_H
#define UTIL_SIGNALS_H

/*
 * Leaves alone a signal that is ignored, as under nohup or in a script's background job,
 * or that someone else handles. System calls are not restarted after @handler, so it
 * also ends a write to a pipe that nobody reads.
 */
void catch_signal(int number, void (*handler)(int number));

#endif /* UTIL_SIGNALS_H */
