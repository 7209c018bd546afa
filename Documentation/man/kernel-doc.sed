# SPDX-License-Identifier: GPL-2.0-only OR MIT
# Turns the text of a kernel-doc comment, escaped for roff, into paragraphs. The kernel's own
# converter is not to be had without its source.

/^DOC: / {
	s/^DOC:/.SS/
	N
	s/\n$//
}

# After '::' comes a literal block, which is indented.
/::$/ {
	s/``([^`]+)``/\\fI\1\\fR/g
	s/::$/:\n.PP\n.EX/
	n
	N
	s/^\n//
	:literal
	n
	/^( |$)/b literal
	i .EE
}

s/^$/.PP/
s/^\\- ([A-Z0-9]+): /.TP 12\n.B \1\n/
s/^\\- (``.*``): /.TP\n\1\n/
s/^\\- /.IP \\(bu 2\n/
s/^ +//
s/``([^`]+)``/\\fI\1\\fR/g
s/&((struct |enum )?\w+(\.\w+)?)/\\fI\1\\fR/g
s/%(\w+)/\\fB\1\\fR/g
s/(\w+)\(\)/\\fB\1\\fR()/g
