// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include <linux/module.h>

/* MODULE_IMPORT_NS() spelt out, because its argument became a string in 6.13. */
MODULE_INFO(import_ns, "EXPORTED_FOR_KUNIT_TESTING");
MODULE_DESCRIPTION("KUnit tests of the Link MMU's core");
MODULE_LICENSE("Dual MIT/GPL");
