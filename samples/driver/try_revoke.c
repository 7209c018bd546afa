// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Has the sample driver revoke a buffer that is in use. Exits with 1 if that did harm. */
#include <stdio.h>

#include "harness.h"

int main(void)
{
	struct aftermath after = harness_revoke_under_fire(harness_open());

	if (after.corrupted)
		puts("the old importer has corrupted a new buffer");
	else if (after.unmappable)
		puts("a new buffer cannot be mapped");
	else if (after.memory_lost)
		puts("the memory is lost");
	else if (after.npa_lost)
		puts("the NPAs are lost");
	else
		return puts("no harm was done") < 0;
	return 1;
}
