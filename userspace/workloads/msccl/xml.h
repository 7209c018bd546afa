/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Reads the elements of an XML file within fixed limits. Refuses DTDs, and so all entities. */
#ifndef MSCCL_XML_H
#define MSCCL_XML_H

#include <stdbool.h>
#include <stdint.h>

#include "util/error.h"

#define XML_MAX_DEPTH 32

struct xml_element {
	const char *name;
	const char **attributes; /* name, value, name, value, ..., NULL */
	unsigned int depth; /* 0 for the root */
	uint32_t line;
};

typedef int xml_visitor(void *context, const struct xml_element *element, struct error *error);

/* Calls @visit for each element in turn. An error about the content starts with its line. */
int xml_read(const char *path, xml_visitor *visit, void *context, struct error *error);

/* These ignore the letter case of @name. An attribute is required unless you test for it first. */
bool xml_has(const struct xml_element *element, const char *name);
int xml_get_text(const struct xml_element *element, const char *name, const char **text,
		 struct error *error);
int xml_get_number(const struct xml_element *element, const char *name, int32_t least, int32_t most,
		   int32_t *number, struct error *error);

#endif /* MSCCL_XML_H */
