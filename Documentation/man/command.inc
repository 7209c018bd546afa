.\" SPDX-License-Identifier: GPL-2.0-only OR MIT
.\" What every page of section 1 has. A page's own text for a section comes after this.
[SYNOPSIS]
@synopsis
[OUTPUT]
[EXIT STATUS]
@exit_status
[=EXAMPLES]
@examples
