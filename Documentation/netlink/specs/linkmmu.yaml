# SPDX-License-Identifier: GPL-2.0-only OR MIT

name: linkmmu
protocol: genetlink
uapi-header: linux/linkmmu_netlink.h

doc: >-
  Watches and changes the open Link MMUs of all users. Every operation, and
  the multicast group, needs CAP_NET_ADMIN.

definitions:
  - name: config-flags
    type: flags
    header: linux/linkmmu.h
    entries: [flush-on-map, nic, timed-invalidation, host-clock]
  - name: index
    type: enum
    header: linux/linkmmu.h
    entries: [modulo, hash]
  - name: op
    type: enum
    header: linux/linkmmu.h
    entries: [read, write, fetch-add, swap, compare-swap, prefetch]
  - name: status
    type: enum
    header: linux/linkmmu.h
    entries:
      - {name: okay, value: 0}
      - {name: target-abort, value: 2}
      - {name: decode-error, value: 3}
      - {name: protection-violation, value: 6}
      - {name: retry, value: 16}
  - name: cause
    type: enum
    header: linux/linkmmu.h
    entries: [none, unmapped, source, rights, not-pinned, retry]

attribute-sets:
  - name: linkmmu
    attributes:
      - name: id
        type: u64
        doc: Never reused while the module is loaded.
      - name: gpu
        type: u32
        doc: The owner's label.
      - name: pid
        type: u32
        doc: The process that opened it, in the initial PID namespace.
      - name: uid
        type: u32
        doc: Its effective user, in the initial user namespace.
      - name: comm
        type: string
        doc: Its name, with bytes other than printable ASCII escaped in hex.
      - name: resets
        type: u64
        doc: Times that the owner has cleared the counters.
      - name: config
        type: nest
        nested-attributes: config
      - name: counters
        type: nest
        nested-attributes: counters
      - name: sequence
        type: u64
        doc: Numbers the notifications. A gap means that some were lost.
      - name: time-ps
        type: u64
        doc: Arrival of the first request that faulted, in modelled time.
      - name: npa
        type: u64
        doc: Its address.
      - name: count
        type: u32
        doc: Number of consecutive requests that faulted alike.
      - {name: station, type: u32}
      - {name: source, type: u32}
      - {name: op, type: u32, enum: op}
      - {name: status, type: u32, enum: status}
      - {name: cause, type: u32, enum: cause}
      - name: nic
        type: u32
        doc: 1 if the owner has labelled it as that of the GPU's NIC, else 0.

  - name: config
    doc: >-
      The fields of struct linkmmu_config, which linux/linkmmu.h describes.
      pwc0 is the walk cache of the root.
    attributes:
      - {name: stations, type: u32, doc: Only the owner can change it.}
      - {name: page-size, type: u64, doc: Only the owner can change it.}
      - name: flags
        type: u32
        enum: config-flags
        doc: Only the owner can change any but flush-on-map.
      - {name: seed, type: u64}
      - {name: l1-entries, type: u32}
      - {name: l1-ways, type: u32, doc: 0 is fully associative.}
      - {name: l1-latency-ps, type: u64}
      - {name: l1-mshrs, type: u32}
      - {name: l1-policy, type: string, checks: {max-len: 15}}
      - {name: l1-index, type: u32, enum: index}
      - {name: l2-entries, type: u32}
      - {name: l2-ways, type: u32, doc: 0 is fully associative.}
      - {name: l2-latency-ps, type: u64}
      - {name: l2-mshrs, type: u32}
      - {name: l2-policy, type: string, checks: {max-len: 15}}
      - {name: l2-index, type: u32, enum: index}
      - {name: pwc0-entries, type: u32}
      - {name: pwc1-entries, type: u32}
      - {name: pwc2-entries, type: u32}
      - {name: pwc3-entries, type: u32}
      - {name: pwc-ways, type: u32, doc: 0 is fully associative.}
      - {name: pwc-latency-ps, type: u64}
      - {name: walkers, type: u32}
      - {name: read-latency-ps, type: u64}
      - {name: invalidate-latency-ps, type: u64}
      - {name: prefetcher, type: string, checks: {max-len: 15}}

  - name: counters
    doc: >-
      The fields of struct linkmmu_counters. Each outcome has a count, and a
      sum of latencies whose name ends in -ps.
    attributes:
      - {name: clock-ps, type: u64}
      - {name: table-pages, type: u64}
      - {name: mapped-bytes, type: u64}
      - {name: pinned-bytes, type: u64}
      - {name: outside-changes, type: u64}
      - {name: requests, type: u64}
      - {name: bytes, type: u64}
      - {name: l1-hit, type: u64}
      - {name: l1-pending, type: u64}
      - {name: l2-hit, type: u64}
      - {name: l2-pending, type: u64}
      - {name: walk, type: u64}
      - {name: l1-hit-ps, type: u64}
      - {name: l1-pending-ps, type: u64}
      - {name: l2-hit-ps, type: u64}
      - {name: l2-pending-ps, type: u64}
      - {name: walk-ps, type: u64}
      - {name: untranslated, type: u64}
      - {name: walk-reads, type: u64}
      - {name: walker-wait-ps, type: u64}
      - {name: l1-mshr-wait-ps, type: u64}
      - {name: l2-mshr-wait-ps, type: u64}
      - {name: pwc0-hits, type: u64}
      - {name: pwc1-hits, type: u64}
      - {name: pwc2-hits, type: u64}
      - {name: pwc3-hits, type: u64}
      - {name: l1-evictions, type: u64}
      - {name: l2-evictions, type: u64}
      - {name: l2-early-hits, type: u64}
      - {name: prefetches, type: u64}
      - {name: prefetch-walks, type: u64}
      - {name: prefetch-useful, type: u64}
      - {name: prefetch-late, type: u64}
      - {name: prefetch-redundant, type: u64}
      - {name: prefetch-victims, type: u64}
      - {name: faults, type: u64}
      - {name: faults-dropped, type: u64}
      - {name: stale-uses, type: u64}
      - {name: maps, type: u64}
      - {name: unmaps, type: u64}
      - {name: invalidations, type: u64}
      - {name: retries, type: u64}
      - {name: violations, type: u64}

operations:
  list:
    - name: get
      doc: >-
        One Link MMU or all, as their owners' last ioctls left them. It never
        waits. A dump goes by rising id, and has exactly once each Link MMU
        that is open throughout.
      attribute-set: linkmmu
      flags: [admin-perm]
      do:
        request:
          attributes: [id]
        reply: &state
          attributes: [id, gpu, nic, pid, uid, comm, resets, config, counters]
      dump:
        reply: *state
    - name: set
      doc: >-
        Changes the settings that are given, all or none. The caches keep what
        fits, and are charged to the owner's cgroup. EBUSY if the owner stays
        in one call for a second.
      attribute-set: linkmmu
      flags: [admin-perm]
      do:
        request:
          attributes: [id, config]
        reply: *state
    - name: flush
      doc: Invalidates every address at the Link MMU's clock. EBUSY as for set.
      attribute-set: linkmmu
      flags: [admin-perm]
      do:
        request:
          attributes: [id]
        reply: *state
    - name: open-ntf
      doc: A Link MMU was opened.
      attribute-set: linkmmu
      event:
        attributes: [sequence, id, pid, uid, comm]
      mcgrp: events
    - name: close-ntf
      doc: A Link MMU was closed. This is its last state.
      attribute-set: linkmmu
      event:
        attributes: [sequence, id, gpu, nic, pid, uid, comm, resets, config, counters]
      mcgrp: events
    - name: fault-ntf
      doc: Requests have faulted, whether or not the owner's queue had room.
      attribute-set: linkmmu
      event:
        attributes: [sequence, id, gpu, nic, time-ps, npa, count, station, source, op, status, cause]
      mcgrp: events

mcast-groups:
  list:
    - name: events
      flags: [admin-perm]
