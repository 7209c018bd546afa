/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#ifndef LINKMMU_POD_H
#define LINKMMU_POD_H

#include <linkmmu.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * DOC: A pod of GPUs
 *
 * A pod is the whole address path. Each GPU has a Link MMU, and a source page
 * table that turns its virtual addresses (VA) into the memory's owner and an NPA::
 *
 *     VA --source's table--> owner, NPA --owner's Link MMU--> SPA --> memory
 *
 * Inside a node the source's table holds the SPA, and no Link MMU translates.
 *
 * A pod has no fabric, so its times are the Link MMUs' alone. Data moves when an access
 * is made, even a posted one. SPA space is never reused, so a stale entry for released
 * memory always gives a target abort. Handles catch mix-ups, but are no secret from code
 * in the same process, and mean nothing in another.
 *
 * A ``struct linkmmu_pod`` is opaque. Calls return 0 or a negative errno, and
 * linkmmu_pod_error() says why. One that fails changes nothing, unless it says
 * otherwise. Threads may make the calls that take a const pod at the same time; any
 * other call needs the pod to itself.
 *
 * Structs begin with their ``size`` and grow as those of <linux/linkmmu.h> do: the
 * library touches no byte past ``size``, and takes the fields that an older program
 * lacks as zero. Fields marked "out" are ignored on the way in.
 */

struct linkmmu_pod;

/**
 * enum linkmmu_layout - how a GPU's NPA space is handed out
 * @LINKMMU_LAYOUT_SHARED: one range for a whole buffer, which any source may use
 * @LINKMMU_LAYOUT_PER_SOURCE: one range for each import, which only its source may use
 *
 * An import takes the lowest free range that fits, so the first is at NPA 0, or at
 * the start of its aperture, and ranges that a revoke gave back are used again.
 */
enum linkmmu_layout {
	LINKMMU_LAYOUT_SHARED = 0,
	LINKMMU_LAYOUT_PER_SOURCE = 1,
};

/**
 * struct linkmmu_pod_config - the shape of a pod
 * @size: sizeof(struct linkmmu_pod_config)
 * @backend: &enum linkmmu_backend
 * @gpus: 1 to %LINKMMU_SOURCES
 * @node_gpus: GPUs whose numbers divided by this are equal share a node; 0 means 1
 * @layout: &enum linkmmu_layout
 * @flags: must be 0
 * @mmu: every Link MMU's configuration, or NULL for the defaults. Each gets its GPU's
 *       number as its label, and the page size is that of a buffer which names none.
 * @stride: for %LINKMMU_LAYOUT_PER_SOURCE, the size of each source's aperture of NPA space,
 *          which starts at source times @stride; 0 packs all sources' ranges together
 */
struct linkmmu_pod_config {
	uint32_t size;
	uint32_t backend;
	uint32_t gpus;
	uint32_t node_gpus;
	uint32_t layout;
	uint32_t flags;
	const struct linkmmu_config *mmu;
	uint64_t stride;
};

/**
 * linkmmu_pod_create() - open a Link MMU for each GPU
 * @config: the pod's shape
 * @pod: receives the pod
 *
 * Return: 0 or a negative errno. The kernel backend takes a descriptor for each GPU.
 */
LINKMMU_API int linkmmu_pod_create(const struct linkmmu_pod_config *config,
				   struct linkmmu_pod **pod);

/**
 * linkmmu_pod_destroy() - free a pod with its Link MMUs and all its buffers
 * @pod: the pod, or NULL
 */
LINKMMU_API void linkmmu_pod_destroy(struct linkmmu_pod *pod);

/**
 * linkmmu_pod_error() - say why this thread's latest failed call on a pod failed
 *
 * Return: a phrase for people, good until the thread's next call.
 */
LINKMMU_API const char *linkmmu_pod_error(void);

/**
 * linkmmu_pod_reason() - say the same as a number, if a Link MMU refused something
 *
 * Return: its &enum linkmmu_reason, or %LINKMMU_OK if the cause lay elsewhere.
 */
LINKMMU_API unsigned int linkmmu_pod_reason(void);

/**
 * linkmmu_pod_mmu() - get a GPU's Link MMU, for its counters, its faults or any ioctl
 * @pod: the pod, which keeps the Link MMU and closes it
 * @gpu: the GPU
 *
 * A Link MMU refuses a time before its clock. So give an ioctl linkmmu_pod_time(), or
 * follow it with a linkmmu_pod_wait() until the time that it was given.
 *
 * Return: the Link MMU, or NULL if there is no such GPU.
 */
LINKMMU_API struct linkmmu *linkmmu_pod_mmu(const struct linkmmu_pod *pod, uint32_t gpu);

/**
 * linkmmu_pod_time() - read the pod's clock
 * @pod: the pod
 *
 * Everything reaches a Link MMU at this time. Only an access that is not posted,
 * %LINKMMU_REVOKE_WAIT and linkmmu_pod_wait() move it.
 *
 * Return: modelled picoseconds since the pod was created.
 */
LINKMMU_API uint64_t linkmmu_pod_time(const struct linkmmu_pod *pod);

/**
 * linkmmu_pod_wait() - let modelled time pass
 * @pod: the pod
 * @until_ps: the new time; one that is past already changes nothing
 *
 * Return: 0, or -EOVERFLOW for a time past %LINKMMU_TIME_MAX.
 */
LINKMMU_API int linkmmu_pod_wait(struct linkmmu_pod *pod, uint64_t until_ps);

/**
 * enum linkmmu_alloc_flags - flags in &struct linkmmu_alloc
 * @LINKMMU_ALLOC_NO_MEMORY: take SPA space only, for accesses without data
 */
enum linkmmu_alloc_flags {
	LINKMMU_ALLOC_NO_MEMORY = 1 << 0,
};

/**
 * struct linkmmu_alloc - a new buffer
 * @size: sizeof(struct linkmmu_alloc)
 * @flags: &enum linkmmu_alloc_flags
 * @owner: the GPU whose memory it is
 * @buffer: out, its number in the pod, from 1 and never used again
 * @memory: out, the owner's view of it, zeroed, until %LINKMMU_REVOKE_RELEASE; or NULL
 * @length: bytes
 * @page_size: that of its imports and mappings: a power of two from 4 KiB to 1 GiB, or 0
 *             for the pod's
 */
struct linkmmu_alloc {
	uint32_t size;
	uint32_t flags;
	uint32_t owner;
	uint32_t buffer;
	void *memory;
	uint64_t length;
	uint64_t page_size;
};

#define LINKMMU_POD_MAX_SCATTERED 8192

/**
 * linkmmu_pod_alloc() - allocate a buffer in a GPU's memory
 * @pod: the pod
 * @alloc: what to allocate
 *
 * The buffer's pages are scattered over SPA space, the same way in every run. Only
 * its length, rounded up to 4 KiB, is pinned, whatever the page size.
 * A buffer without memory that has more than %LINKMMU_POD_MAX_SCATTERED pages lies in
 * one piece instead, so that importing it costs the same whatever its length.
 * linkmmu_pod_revoke() frees it, exported or not.
 *
 * Return: 0 or a negative errno: -ENOMEM also if RLIMIT_MEMLOCK is too low.
 */
LINKMMU_API int linkmmu_pod_alloc(struct linkmmu_pod *pod, struct linkmmu_alloc *alloc);

/**
 * struct linkmmu_attach - memory for a part of a buffer that was allocated without any
 * @size: sizeof(struct linkmmu_attach)
 * @flags: must be 0
 * @buffer: the buffer's number
 * @reserved: must be 0
 * @memory: the caller's, at a multiple of 4 KiB; it must stay until it is detached
 * @offset: where in the buffer it goes, a multiple of 4 KiB
 * @length: bytes, a multiple of 4 KiB
 */
struct linkmmu_attach {
	uint32_t size;
	uint32_t flags;
	uint32_t buffer;
	uint32_t reserved;
	void *memory;
	uint64_t offset;
	uint64_t length;
};

/**
 * linkmmu_pod_attach() - pin the caller's memory behind a part of a buffer
 * @pod: the pod
 * @attach: which part, and its memory
 *
 * A buffer far larger than the machine's memory can so carry data where it is used.
 *
 * Return: 0 or a negative errno: -EEXIST if some of that part has memory already,
 * -ENOMEM also if RLIMIT_MEMLOCK is too low.
 */
LINKMMU_API int linkmmu_pod_attach(struct linkmmu_pod *pod, const struct linkmmu_attach *attach);

/**
 * linkmmu_pod_detach() - take back all memory that was attached to a buffer
 * @pod: the pod
 * @buffer: the buffer's number
 *
 * The buffer and its imports stay. %LINKMMU_REVOKE_RELEASE detaches too.
 *
 * Return: 0 or a negative errno.
 */
LINKMMU_API int linkmmu_pod_detach(struct linkmmu_pod *pod, uint32_t buffer);

/**
 * struct linkmmu_buffer_handle - names an exported buffer in one pod
 * @opaque: to be copied, and nothing else
 */
struct linkmmu_buffer_handle {
	uint64_t opaque[2];
};

/**
 * linkmmu_pod_export() - offer a buffer to the other GPUs
 * @pod: the pod
 * @buffer: the buffer's number
 * @rights: what importers may do, &enum linkmmu_rights
 * @handle: receives the handle, which is good until a revoke begins
 *
 * Return: 0 or a negative errno: -EEXIST if the buffer is exported already.
 */
LINKMMU_API int linkmmu_pod_export(struct linkmmu_pod *pod, uint32_t buffer, uint32_t rights,
				   struct linkmmu_buffer_handle *handle);

/**
 * struct linkmmu_import - a peer's mapping of an exported buffer
 * @size: sizeof(struct linkmmu_import)
 * @flags: must be 0
 * @source: the GPU that imports it
 * @reserved: must be 0
 * @handle: from linkmmu_pod_export()
 * @offset: where in the buffer to start, a multiple of its page size
 * @length: bytes, or 0 for the rest of the buffer; whole pages are mapped
 * @va: where to map them, a multiple of that size too; or 0, to receive a free address
 * @npa: out, where they lie in the owner's NPA space; 0 inside a node, which needs none
 */
struct linkmmu_import {
	uint32_t size;
	uint32_t flags;
	uint32_t source;
	uint32_t reserved;
	struct linkmmu_buffer_handle handle;
	uint64_t offset;
	uint64_t length;
	uint64_t va;
	uint64_t npa;
};

/**
 * linkmmu_pod_import() - map a peer's buffer at a virtual address
 * @pod: the pod
 * @import: what to map
 *
 * An importer in another node also gets an NPA range, mapped in the owner's Link MMU.
 *
 * Return: 0 or a negative errno: -ENOENT for a handle that is unknown or revoked,
 * -EEXIST if the VA is in use, -ENOSPC if the importer's aperture is full.
 */
LINKMMU_API int linkmmu_pod_import(struct linkmmu_pod *pod, struct linkmmu_import *import);

/**
 * enum linkmmu_route_flags - flags in &struct linkmmu_route
 * @LINKMMU_ROUTE_PHYSICAL: the address is an SPA, for %LINKMMU_BURST_PHYSICAL
 */
enum linkmmu_route_flags {
	LINKMMU_ROUTE_PHYSICAL = 1 << 0,
};

/**
 * struct linkmmu_route - what a source's page table says of a virtual address
 * @size: sizeof(struct linkmmu_route)
 * @source: the GPU whose table to read
 * @va: the address
 * @address: out, its NPA, or its SPA inside a node
 * @owner: out, the GPU whose memory it is
 * @rights: out, &enum linkmmu_rights
 * @flags: out, &enum linkmmu_route_flags
 */
struct linkmmu_route {
	uint32_t size;
	uint32_t source;
	uint64_t va;
	uint64_t address;
	uint32_t owner;
	uint16_t rights;
	uint16_t flags;
};

/**
 * linkmmu_pod_route() - read a source's page table, past its TLB
 * @pod: the pod
 * @route: the address to look up
 *
 * Return: 0 or a negative errno: -EFAULT if the address is not mapped.
 */
LINKMMU_API int linkmmu_pod_route(const struct linkmmu_pod *pod, struct linkmmu_route *route);

/**
 * enum linkmmu_access_flags - flags in &struct linkmmu_access
 * @LINKMMU_ACCESS_POSTED: do not wait: leave the pod's clock alone, and the access in flight
 */
enum linkmmu_access_flags {
	LINKMMU_ACCESS_POSTED = 1 << 0,
};

/**
 * struct linkmmu_access - a load, a store or an atomic
 * @size: sizeof(struct linkmmu_access)
 * @flags: &enum linkmmu_access_flags
 * @source: the GPU that makes it
 * @station: where it arrives at the owner
 * @op: &enum linkmmu_op, but not %LINKMMU_OP_PREFETCH
 * @data: @length bytes, or one &struct linkmmu_atomic; NULL to model time alone
 * @va: the first address
 * @length: bytes; for an atomic 4 or 8, at a multiple of that
 * @done_ps: out, when its last request was translated
 * @status: out, &enum linkmmu_status of the first request that faulted, if any did
 * @cause: out, &enum linkmmu_cause of that request
 * @outcome: out, &enum linkmmu_outcome of the first request
 * @completion_flags: out, every &enum linkmmu_completion_flags that a request had
 * @reserved: must be 0
 */
struct linkmmu_access {
	uint32_t size;
	uint32_t flags;
	uint32_t source;
	uint16_t station;
	uint16_t op;
	void *data;
	uint64_t va;
	uint64_t length;
	uint64_t done_ps;
	uint8_t status;
	uint8_t cause;
	uint8_t outcome;
	uint8_t completion_flags;
	uint32_t reserved;
};

/**
 * linkmmu_pod_access() - load, store or update memory by virtual address
 * @pod: the pod
 * @access: the access
 *
 * It is cut into requests at every multiple of 256 bytes, as on UALink. All arrive
 * at the pod's time: the times are the Link MMU's, with no fabric. A fault is a
 * status, not a failure of the call. If a Link MMU refuses a request, those
 * before it stand.
 *
 * Inside a node it is the source's own table that refuses an access without the
 * right. That access never leaves its GPU, so no Link MMU counts or queues a fault.
 *
 * Return: 0 or a negative errno: -EFAULT if the source does not map every byte.
 */
LINKMMU_API int linkmmu_pod_access(struct linkmmu_pod *pod, struct linkmmu_access *access);

/**
 * enum linkmmu_revoke_step - the steps of a revoke, in the order in which one call makes them
 * @LINKMMU_REVOKE_RETRY: make accesses through the owner's Link MMU retry
 * @LINKMMU_REVOKE_SHOOT_DOWN: start to drop the buffer from the importers' TLBs
 * @LINKMMU_REVOKE_WITHDRAW: remove it from their page tables, and shoot their TLBs down
 * @LINKMMU_REVOKE_UNMAP: remove it from the owner's Link MMU, leaving the TLBs alone
 * @LINKMMU_REVOKE_INVALIDATE: start to drop it from the Link MMU's TLBs
 * @LINKMMU_REVOKE_WAIT: move the pod's clock to when that and the shootdowns are done
 * @LINKMMU_REVOKE_RELEASE: unpin and free the memory
 * @LINKMMU_REVOKE_NOTIFY: remove it from the importers' page tables, leaving their TLBs alone
 * @LINKMMU_REVOKE_REUSE: let later imports have its NPA ranges
 * @LINKMMU_REVOKE_ALL: a whole revoke, in which the importers withdraw first
 * @LINKMMU_REVOKE_AMDGPU: one in amdgpu's order, in which they do so last
 */
enum linkmmu_revoke_step {
	LINKMMU_REVOKE_RETRY = 1 << 6,
	LINKMMU_REVOKE_SHOOT_DOWN = 1 << 7,
	LINKMMU_REVOKE_WITHDRAW = 1 << 0,
	LINKMMU_REVOKE_UNMAP = 1 << 1,
	LINKMMU_REVOKE_INVALIDATE = 1 << 2,
	LINKMMU_REVOKE_WAIT = 1 << 3,
	LINKMMU_REVOKE_RELEASE = 1 << 4,
	LINKMMU_REVOKE_NOTIFY = 1 << 8,
	LINKMMU_REVOKE_REUSE = 1 << 5,
	LINKMMU_REVOKE_ALL = 63,
	LINKMMU_REVOKE_AMDGPU = 510,
};

/**
 * linkmmu_pod_revoke() - take a buffer back, at once or step by step
 * @pod: the pod
 * @buffer: the buffer's number
 * @steps: &enum linkmmu_revoke_step
 *
 * The first step of any kind ends the handle. A step that comes too early is carried out all
 * the same, as by hardware, and the owner's Link MMU finds the violation. A step that has
 * nothing to do succeeds, and need not be made. A second release is a violation, except
 * that %LINKMMU_REVOKE_ALL may finish a revoke that was begun step by step.
 *
 * Return: 0, violations or not; or a negative errno, and the earlier steps stand:
 * -ETIMEDOUT for a wait whose invalidation was dropped, and must be made again.
 */
LINKMMU_API int linkmmu_pod_revoke(struct linkmmu_pod *pod, uint32_t buffer, uint32_t steps);

/**
 * linkmmu_pod_reset_gpu() - reboot a GPU as an importer: it loses its page table and its TLB
 * @pod: the pod
 * @gpu: the GPU, whose own buffers stay
 *
 * Return: 0 or a negative errno.
 */
LINKMMU_API int linkmmu_pod_reset_gpu(struct linkmmu_pod *pod, uint32_t gpu);

/**
 * linkmmu_pod_audit() - record a violation for what each begun revoke still lacks
 * @pod: the pod
 *
 * Nothing comes after the last steps that could miss them, so call this where
 * every revoke should be over. No step of a buffer is reported twice.
 */
LINKMMU_API void linkmmu_pod_audit(struct linkmmu_pod *pod);

/**
 * linkmmu_pod_audit_final() - the same, and for each exported buffer that was never revoked
 * @pod: the pod
 *
 * Return: 0, violations or not; or a negative errno.
 */
LINKMMU_API int linkmmu_pod_audit_final(struct linkmmu_pod *pod);

/**
 * struct linkmmu_violation - one violation; every field but @size is out
 * @size: sizeof(struct linkmmu_violation)
 * @kind: &enum linkmmu_violation_kind
 * @sequence: counts from 0; a gap means that the queue was full, and some were dropped
 * @time_ps: the pod's time
 * @address: of an access: its NPA, or its SPA inside a node
 * @source: of an access: the GPU that made it
 * @owner: the GPU whose memory the buffer is
 * @buffer: the buffer that was revoked, or that the access was meant for; 0 for a mistake
 *          made directly on a Link MMU
 * @other_buffer: of a late store or load: the buffer that has the NPA now
 * @step: of a missed step: the &enum linkmmu_revoke_step that needed it, or 0 in an audit
 * @reserved: 0
 * @text: all this as one line for people, which starts with the kind's name
 */
struct linkmmu_violation {
	uint32_t size;
	uint32_t kind;
	uint64_t sequence;
	uint64_t time_ps;
	uint64_t address;
	uint32_t source;
	uint32_t owner;
	uint32_t buffer;
	uint32_t other_buffer;
	uint32_t step;
	uint32_t reserved;
	char text[200];
};

/**
 * linkmmu_pod_read_violation() - take the oldest violation from the pod's queue
 * @pod: the pod
 * @violation: receives it
 *
 * Return: 1, or 0 if there is none, or a negative errno.
 */
LINKMMU_API int linkmmu_pod_read_violation(struct linkmmu_pod *pod,
					   struct linkmmu_violation *violation);

#ifdef __cplusplus
}
#endif

#endif /* LINKMMU_POD_H */
