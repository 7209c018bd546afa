// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Changes of single bytes seldom move a number in a text just past its bound. This does. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "fuzz/fuzz.h"
#include "model/dice.h"

static uint64_t draw_near(struct dice *dice, uint64_t number)
{
	uint64_t power = 1ULL << roll(dice, one_in(dice, 4) ? 64 : 13);

	return pick(dice, number + 1, number + 1, number - 1, 2 * number, 0, power, power - 1);
}

size_t mutate_number(uint8_t *text, size_t size, size_t room, unsigned int seed)
{
	struct dice dice = { .state = seed };
	size_t start = roll(&dice, size + 1), end, length;
	uint64_t number = 0;
	char digits[24];

	while (start < size && !isdigit(text[start]))
		start++;
	if (start == size)
		return 0;
	while (start && isdigit(text[start - 1]))
		start--;
	for (end = start; end < size && isdigit(text[end]); end++)
		number = 10 * number + text[end] - '0';

	length = snprintf(digits, sizeof(digits), "%" PRIu64, draw_near(&dice, number));
	if (start + length + size - end > room)
		return 0;
	memmove(text + start + length, text + end, size - end);
	memcpy(text + start, digits, length);
	return start + length + size - end;
}
