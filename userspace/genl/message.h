/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The messages of the module's generic netlink family, to and from structs. */
#ifndef GENL_MESSAGE_H
#define GENL_MESSAGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <linux/linkmmu_netlink.h>

struct nl_msg;
struct nlmsghdr;

/* Any message from the module. What it did not carry is 0. */
struct genl_message {
	enum linkmmu_command command;
	uint64_t id;
	uint32_t gpu;
	uint32_t nic;
	uint32_t pid;
	uint32_t uid;
	char comm[64];
	uint64_t resets;
	struct linkmmu_config config;
	struct linkmmu_counters counters;
	uint64_t sequence;
	struct genl_fault {
		uint64_t time_ps;
		uint64_t npa;
		uint32_t count;
		uint32_t station;
		uint32_t source;
		uint32_t op;
		uint32_t status;
		uint32_t cause;
	} fault;
};

/* New values for some settings. */
struct genl_change {
	struct linkmmu_config values;
	bool given[LINKMMU_A_CONFIG_MAX + 1];
};

/* The counter that this LINKMMU_A_COUNTERS_* attribute carries. */
__u64 *genl_counter(const struct linkmmu_counters *counters, int attribute);

/* Skips the attributes of a newer module. */
void genl_decode(const struct nlmsghdr *header, struct genl_message *message);

/* Gives the settings in these bytes of struct linkmmu_config. False if there are none. */
bool genl_change_give(struct genl_change *change, size_t offset, size_t size);

/* False if it does not fit. */
bool genl_change_encode(const struct genl_change *change, struct nl_msg *request);

/* The offset in struct linkmmu_config of the setting at this byte of a request, or 0. */
size_t genl_setting_at(struct nlmsghdr *request, size_t byte);

#endif /* GENL_MESSAGE_H */
