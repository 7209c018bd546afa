/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What NCCL_DEBUG=INFO prints: a line for each communicator of each rank, and one for each call. */
#ifndef WORKLOADS_TRACE_NCCL_LOG_H
#define WORKLOADS_TRACE_NCCL_LOG_H

#include "workloads/trace/capture.h"

#define LOG_MAX_PROCESSES 16384
#define LOG_MAX_COMMS (1 << 20)
#define LOG_HOST_BYTES 128

struct log_message {
	char text[1024]; /* after "NCCL INFO" */
	char host[LOG_HOST_BYTES];
	uint64_t pid;
	uint64_t line;
	uint32_t device;
	uint32_t file;
	bool is_unended; /* by a newline */
	bool has_closed; /* its file has shown the end of a communicator */
};

struct log_process {
	char host[LOG_HOST_BYTES];
	uint64_t pid;
	uint32_t next; /* with the same pid, or NOT_KNOWN */
	uint32_t device; /* of its first call, or NOT_KNOWN */
	bool has_many_devices;
};

/* One rank's end of a communicator. */
struct log_comm {
	uint64_t id; /* the same on all its ranks; 0 if the log has none */
	uint64_t bus; /* of its GPU */
	uint64_t device;
	uint64_t stream; /* of its last call */
	uint64_t line; /* of its first call, or else of its INIT line */
	uint32_t file;
	uint32_t process;
	uint32_t place; /* among its ranks, or NOT_KNOWN */
	uint32_t size;
	uint32_t global_rank; /* as RCCL gives it, or NOT_KNOWN */
	bool has_init;
	bool is_starting;
	bool has_calls;

	/* From log_find_ranks(). */
	uint32_t gpu;
	uint32_t rank;
	uint32_t group;
};

struct log_call {
	uint64_t line;
	uint32_t args; /* whose group is a log_comm */
	uint32_t stream;
};

struct nccl_log {
	struct capture *capture;
	ARRAY(struct log_process) processes;
	ARRAY(struct log_comm) comms;
	ARRAY(struct log_call) calls;
	struct intern args;
	struct intern streams;
	/* Pids, and pointers to communicators, each with what it stands for now. */
	struct intern handles;
	ARRAY(uint32_t) meanings;
};

/* Most do not, and need not be taken. */
bool log_message_matters(const char *text);
int log_take_message(struct nccl_log *log, const struct log_message *message, struct error *error);

/* Reads one of the capture's files. Errors leave its name out. */
int log_read_file(struct nccl_log *log, uint32_t file, struct error *error);

/* Gives each communicator that has calls its rank and its group, and the capture its world. */
int log_find_ranks(struct nccl_log *log, struct error *error);

#endif /* WORKLOADS_TRACE_NCCL_LOG_H */
