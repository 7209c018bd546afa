/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Every field of every struct that a client passes in, and the bits that must not be in it. */
#ifndef TESTS_SUPPORT_FIELDS_H
#define TESTS_SUPPORT_FIELDS_H

#include "support/scene.h"

enum field_role {
	FIELD_NUMBER,
	FIELD_POINTER,
	FIELD_NAME,
	FIELD_OUT,
};

/* Flipping any one of these bits in the scene's valid request has it refused for this reason. */
struct bad_bits {
	uint64_t mask;
	enum linkmmu_reason reason;
};

struct field {
	const char *name;
	size_t offset;
	size_t size;
	enum field_role role;
	struct bad_bits bad[2];
};

#define FIELD_OF(type, member)                                                        \
	.name = #type "." #member, .offset = offsetof(struct linkmmu_##type, member), \
	.size = sizeof(((struct linkmmu_##type *)NULL)->member)

struct layout {
	size_t start; /* the header is not among the fields */
	size_t size;
	const struct field *fields;
	size_t count;
};

/* By the command's number. */
extern const struct layout command_layouts[SCENE_COMMANDS];
extern const struct layout burst_layout;

/* For numbers and pointers. */
uint64_t field_get(const void *in, const struct field *field);
void field_set(void *in, const struct field *field, uint64_t value);

#endif /* TESTS_SUPPORT_FIELDS_H */
