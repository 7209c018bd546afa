// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "ioctl/dispatch.h"
#include "core/reason.h"
#include "ioctl/call.h"

struct command {
	unsigned int number;
	u32 size;
	u32 first_size;
	enum linkmmu_reason (*handler)(struct lmmu *mmu, struct lmmu_call *call);
};

#define COMMAND(number, handler, type, last_field) \
	[_IOC_NR(number)] = { number, sizeof(type), offsetofend(type, last_field), handler }

static const struct command commands[] = {
	COMMAND(LINKMMU_GET_LIMITS, lmmu_ioctl_get_limits, struct linkmmu_limits,
		max_user_instances),
	COMMAND(LINKMMU_GET_PLUGIN, lmmu_ioctl_get_plugin, struct linkmmu_plugin, name),
	COMMAND(LINKMMU_GET_CONFIG, lmmu_ioctl_get_config, struct linkmmu_config, prefetcher),
	COMMAND(LINKMMU_SET_CONFIG, lmmu_ioctl_set_config, struct linkmmu_config, prefetcher),
	COMMAND(LINKMMU_GET_COUNTERS, lmmu_ioctl_get_counters, struct linkmmu_counters,
		invalidations),
	COMMAND(LINKMMU_RESET, lmmu_ioctl_reset, struct linkmmu_reset, reserved),
	COMMAND(LINKMMU_MAP, lmmu_ioctl_map, struct linkmmu_map, done_ps),
	COMMAND(LINKMMU_UNMAP, lmmu_ioctl_unmap, struct linkmmu_unmap, unmapped_bytes),
	COMMAND(LINKMMU_INVALIDATE, lmmu_ioctl_invalidate, struct linkmmu_invalidate, done_ps),
	COMMAND(LINKMMU_GET_LEAF, lmmu_ioctl_get_leaf, struct linkmmu_leaf, reserved),
	COMMAND(LINKMMU_PIN, lmmu_ioctl_pin, struct linkmmu_pin, address),
	COMMAND(LINKMMU_UNPIN, lmmu_ioctl_unpin, struct linkmmu_unpin, unpinned_bytes),
	COMMAND(LINKMMU_SUBMIT, lmmu_ioctl_submit, struct linkmmu_submit, completions_done),
};

enum linkmmu_reason lmmu_reply(struct lmmu_call *call)
{
	if (copy_to_user(call->user, &call->args, call->reply_size))
		return LINKMMU_ERR_POINTER;
	return LINKMMU_OK;
}

static enum linkmmu_reason run(struct lmmu *mmu, const struct command *command,
			       struct lmmu_call *call, u32 user_size)
{
	enum linkmmu_reason reason = lmmu_check_struct_size(user_size, command->first_size);

	if (!reason)
		reason = lmmu_copy_struct_in(&call->args, command->size, call->user, user_size);
	call->args.header = (struct lmmu_header){ .size = user_size };
	if (reason)
		return reason;
	call->reply_size = min(user_size, command->size);

	if (mutex_lock_killable(&mmu->lock))
		return LINKMMU_ERR_KILLED;
	reason = command->handler(mmu, call);
	mutex_unlock(&mmu->lock);
	return reason;
}

long lmmu_dispatch(struct lmmu *mmu, unsigned int number, void __user *args)
{
	unsigned int index = _IOC_NR(number);
	const struct command *command;
	enum linkmmu_reason reason;
	struct lmmu_call call;
	u32 user_size;

	if (index >= ARRAY_SIZE(commands))
		return -ENOTTY;
	command = &commands[array_index_nospec(index, ARRAY_SIZE(commands))];
	if (command->number != number)
		return -ENOTTY;
	if (copy_from_user(&user_size, args, sizeof(user_size)))
		return -EFAULT;

	/* Until the struct is in, a reply is its header, if the caller has room for that. */
	call.user = args;
	call.reply_size = user_size >= sizeof(call.args.header) ? sizeof(call.args.header) : 0;

	reason = run(mmu, command, &call, user_size);
	if (!reason)
		return 0;

	/* If the reason cannot be written, the errno is still the better news. */
	call.args.header.reason = reason;
	lmmu_reply(&call);
	return lmmu_reason_errno(reason);
}
