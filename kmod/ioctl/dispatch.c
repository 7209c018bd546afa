// SPDX-License-Identifier: GPL-2.0-only OR MIT
#include "ioctl/dispatch.h"
#include "core/invalidation.h"
#include "core/reason.h"

#define COMMAND(number, ...) [_IOC_NR(LINKMMU_##number)] = LMMU_COMMAND(number, __VA_ARGS__)

static const struct lmmu_command commands[] = {
	COMMAND(GET_LIMITS, PEER, lmmu_ioctl_get_limits, limits, max_user_instances),
	COMMAND(GET_PLUGIN, PEER, lmmu_ioctl_get_plugin, plugin, name),
	COMMAND(GET_CONFIG, PEER, lmmu_ioctl_get_config, config, prefetcher),
	COMMAND(SET_CONFIG, OWNER, lmmu_ioctl_set_config, config, prefetcher),
	COMMAND(GET_COUNTERS, PEER, lmmu_ioctl_get_counters, counters, invalidations),
	COMMAND(RESET, OWNER, lmmu_ioctl_reset, reset, reserved),
	COMMAND(MAP, OWNER, lmmu_ioctl_map, map, done_ps),
	COMMAND(UNMAP, OWNER, lmmu_ioctl_unmap, unmap, unmapped_bytes),
	COMMAND(INVALIDATE, OWNER, lmmu_ioctl_invalidate, invalidate, done_ps),
	COMMAND(GET_LEAF, PEER, lmmu_ioctl_get_leaf, leaf, reserved),
	COMMAND(PIN, OWNER, lmmu_ioctl_pin, pin, address),
	COMMAND(UNPIN, OWNER, lmmu_ioctl_unpin, unpin, unpinned_bytes),
	COMMAND(SUBMIT, PEER, lmmu_ioctl_submit, submit, completions_done),
	COMMAND(WAIT, PEER, lmmu_ioctl_wait, wait, left_ps),
	COMMAND(INJECT, TESTER, lmmu_ioctl_inject, inject, value),
	COMMAND(READ_VIOLATION, TESTER, lmmu_ioctl_read_violation, violation_record, other_buffer),
	COMMAND(AUDIT, TESTER, lmmu_ioctl_audit, audit, buffer),
	COMMAND(EXPORT, OWNER, lmmu_ioctl_export, export, handle),
	COMMAND(UNEXPORT, OWNER, lmmu_ioctl_unexport, unexport, importers),
	COMMAND(WITHDRAW, PEER, lmmu_ioctl_withdraw, withdraw, done_ps),
	COMMAND(IMPORT_HANDLE, PEER, lmmu_ioctl_import_handle, import_handle, length),
	COMMAND(SET_TENANT, OWNER, lmmu_ioctl_set_tenant, tenant, npa),
	COMMAND(GET_EVICTIONS, PEER, lmmu_ioctl_get_evictions, evictions, l2),
};

static __always_inline enum linkmmu_reason run(struct lmmu *mmu, const struct lmmu_command *command,
					       struct lmmu_call *call, u32 user_size)
{
	enum linkmmu_reason reason = lmmu_check_struct_size(user_size, command->first_size);

	if (!reason)
		reason = lmmu_copy_struct_in(&call->args, command->size, call->user, user_size);
	call->args.header = (struct lmmu_header){ .size = user_size };
	if (reason)
		return reason;
	call->reply_size = min(user_size, command->size);
	if (call->caller.role < command->role)
		return LINKMMU_ERR_NOT_OWNER;

	lmmu_catch_up(mmu);
	return command->handler(mmu, call);
}

static __always_inline long run_ioctl(struct lmmu *mmu, const struct lmmu_command *command,
				      struct lmmu_call *call)
{
	enum linkmmu_reason reason;
	u32 user_size;

	if (copy_from_user(&user_size, call->user, sizeof(user_size)))
		return -EFAULT;

	/* Until the struct is in, a reply is its header, if the caller has room for that. */
	call->reply_size = user_size >= sizeof(call->args.header) ? sizeof(call->args.header) : 0;
	call->pages = NULL;

	reason = run(mmu, command, call, user_size);
	if (!reason)
		return 0;

	/* If the reason cannot be written, the errno is still the better news. */
	call->args.header.reason = reason;
	lmmu_reply(call);
	return lmmu_reason_errno(reason);
}

long lmmu_run_ioctl(struct lmmu *mmu, const struct lmmu_command *command, struct lmmu_call *call)
{
	return run_ioctl(mmu, command, call);
}

long lmmu_dispatch(struct lmmu *mmu, struct lmmu_caller caller, unsigned int number,
		   void __user *args)
{
	unsigned int index = _IOC_NR(number);
	const struct lmmu_command *command;
	struct lmmu_call call;

	if (index >= ARRAY_SIZE(commands))
		return -ENOTTY;
	command = &commands[array_index_nospec(index, ARRAY_SIZE(commands))];
	if (command->number != number)
		return -ENOTTY;
	call.caller = caller;
	call.user = args;
	return run_ioctl(mmu, command, &call);
}

enum linkmmu_reason lmmu_run_for_driver(struct lmmu *mmu, unsigned int number,
					struct lmmu_call *call)
{
	call->caller = (struct lmmu_caller){ .role = LMMU_OWNER };
	call->reply_size = 0;
	lmmu_catch_up(mmu);
	return commands[_IOC_NR(number)].handler(mmu, call);
}
