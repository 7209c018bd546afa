// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The ioctls that export NPAs, import them, and take both back. */
#include "core/checker.h"
#include "ioctl/call.h"

static enum linkmmu_reason check_export(const struct linkmmu_export *args)
{
	enum linkmmu_reason reason;

	reason = lmmu_check_flags(args->flags, LINKMMU_EXPORT_PHYSICAL, args->reserved);
	if (reason)
		return reason;
	if (!(args->flags & LINKMMU_EXPORT_PHYSICAL))
		return lmmu_check_range(args->npa, args->length, LINKMMU_PAGE_4K,
					LINKMMU_ERR_NPA_RANGE);
	return args->npa || args->length || !args->buffer ? LINKMMU_ERR_FLAG_CONFLICT : LINKMMU_OK;
}

enum linkmmu_reason lmmu_ioctl_export(struct lmmu *mmu, struct lmmu_call *call)
{
	struct linkmmu_export *args = &call->args.export;
	struct lmmu_export *export;
	enum linkmmu_reason reason = check_export(args) ?: lmmu_export_prepare(mmu, &export);

	if (reason)
		return reason;
	args->export_id = export->id;
	memcpy(args->handle, export->handle, sizeof(args->handle));
	reason = lmmu_reply(call);
	if (reason) {
		kfree(export);
		return reason;
	}

	lmmu_check_new_export(mmu, args->npa, args->length);
	export->npa = args->npa;
	export->length = args->length;
	export->buffer = args->buffer;
	export->released = !args->buffer;
	export->reused = !args->length;
	lmmu_export_commit(mmu, export);
	return LINKMMU_OK;
}

static u64 count_importers(const struct lmmu *mmu, const struct lmmu_export *export)
{
	const struct lmmu_import *import;
	u64 count = 0;

	lmmu_for_each_import(import, export)
		count += lmmu_import_serves(import, mmu->clock_ps);
	return count;
}

enum linkmmu_reason lmmu_ioctl_unexport(struct lmmu *mmu, struct lmmu_call *call)
{
	const u32 known = LINKMMU_UNEXPORT_SHOOT_DOWN | LINKMMU_UNEXPORT_REUSE;
	struct linkmmu_unexport *args = &call->args.unexport;
	enum linkmmu_reason reason = lmmu_check_flags(args->flags, known, args->reserved);
	struct lmmu_export *export = lmmu_find_export(mmu, args->export_id);
	bool shoot_down = args->flags & LINKMMU_UNEXPORT_SHOOT_DOWN;
	bool reuse = args->flags & LINKMMU_UNEXPORT_REUSE;
	struct lmmu_import *import;

	if (reason)
		return reason;
	if (!export) {
		if (reuse && args->export_id && args->export_id <= mmu->exports.last_export_id)
			lmmu_check_npa_reuse(mmu, NULL);
		return LINKMMU_ERR_NO_EXPORT;
	}
	args->done_ps = shoot_down ? lmmu_shootdown_done_ps(mmu) : mmu->clock_ps;
	args->importers = count_importers(mmu, export);
	reason = lmmu_reply(call);
	if (reason)
		return reason;

	export->revoked = true;
	lmmu_export_changed(mmu, export);
	if (shoot_down) {
		lmmu_for_each_import(import, export)
			lmmu_import_shoot_down(mmu, import);
	}
	if (reuse && export->length)
		lmmu_check_npa_reuse(mmu, export);
	lmmu_exports_tidy(mmu);
	return LINKMMU_OK;
}

static enum linkmmu_reason reply_to_import(struct lmmu_call *call, const struct lmmu_import *import)
{
	struct linkmmu_import_handle *args = &call->args.import;

	args->import_id = import->id;
	args->npa = import->export->npa;
	args->length = import->export->length;
	return lmmu_reply(call);
}

enum linkmmu_reason lmmu_ioctl_import_handle(struct lmmu *mmu, struct lmmu_call *call)
{
	struct linkmmu_import_handle *args = &call->args.import;
	struct lmmu_import *import;
	enum linkmmu_reason reason;

	if (args->flags)
		return LINKMMU_ERR_FLAGS;
	if (args->source >= LINKMMU_SOURCES)
		return LINKMMU_ERR_SOURCE;
	reason = lmmu_import_prepare(mmu, &import);
	if (reason)
		return reason;

	import->export = lmmu_find_handle(mmu, args->handle);
	import->source = args->source;
	import->peer = call->caller.peer;
	reason = import->export ? reply_to_import(call, import) : LINKMMU_ERR_NO_EXPORT;
	if (reason)
		kfree(import);
	else
		lmmu_import_commit(mmu, import);
	return reason;
}

enum linkmmu_reason lmmu_ioctl_withdraw(struct lmmu *mmu, struct lmmu_call *call)
{
	struct linkmmu_withdraw *args = &call->args.withdraw;
	struct lmmu_import *import = lmmu_find_import(mmu, args->import_id);
	bool shoot_down = !(args->flags & LINKMMU_MAP_NO_INVALIDATE);
	enum linkmmu_reason reason;

	reason = lmmu_check_flags(args->flags, LINKMMU_MAP_NO_INVALIDATE, args->reserved);
	if (reason)
		return reason;
	if (!import || !lmmu_import_serves(import, mmu->clock_ps) ||
	    (call->caller.peer && call->caller.peer != import->peer))
		return LINKMMU_ERR_NO_IMPORT;
	args->done_ps = shoot_down ? lmmu_shootdown_done_ps(mmu) : mmu->clock_ps;
	reason = lmmu_reply(call);
	if (reason)
		return reason;

	if (shoot_down)
		lmmu_import_shoot_down(mmu, import);
	lmmu_import_unmap(mmu, import);
	lmmu_exports_tidy(mmu);
	return LINKMMU_OK;
}
