# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Finishes what help2man makes of a --help.

# It takes a usage's further lines for text, but the synopsis has them.
/^\.SH DESCRIPTION$/ {
	n
	/^\.IP$/ {
		:usage
		N
		/\n\.PP$/!b usage
		d
	}
}

# The exit status has a section of its own.
/^\.PP$/ {
	N
	/\nExit status:/d
	P
	D
}

/^\.SS "Commands:"/,/^\.SH/ {
	s/^\.SS .*/.SH COMMANDS/
	/^\.TP$/ {
		n
		s/^help$/\\fBhelp\\fR [\\fICOMMAND\\fR]/
		s/^[a-z]+$/.BR linkmmu\\-& (1)/
	}
}

# A tag is bold, and an option's argument is in italics.
/^\.TP$/ {
	n
	s/^(\\fB.*\\fR) ([A-Z][A-Z=/]*)$/\1 \\fI\2\\fR/
	s/^[a-z].*/\\fB&\\fR/
}

s/'(linkmmu [a-z]+)'/\\fB\1\\fR/g
