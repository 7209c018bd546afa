# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
#
# What tests/fuzz/run and scripts/soak share. It works from the project's top directory.

# shellcheck disable=SC2034 # for the scripts that source this file
readonly fuzzers=(core ioctls config replay msccl matrix model routing-csv routing-json resume scenario
	nccl-log kineto chakra groups)

export ASAN_OPTIONS=detect_leaks=1:quarantine_size_mb=16:malloc_context_size=8
export UBSAN_OPTIONS=print_stacktrace=1

# The same bytes every time, of no form: the core's fuzzer rolls its dice with them.
write_noise()
{
	/usr/bin/python3 -c 'import random, sys
for seed in range(24):
    with open(f"{sys.argv[1]}/noise{seed}", "wb") as file:
        file.write(random.Random(seed).randbytes(4000))' "$1"
}

write_sweeps()
{
	local format

	for format in csv json; do
		build/linkmmu sweep alltoall --gpus 2 --size 4K,8K --backend local "--$format" \
			>"$1/whole.$format" 2>/dev/null
		head -c -20 "$1/whole.$format" >"$1/torn.$format"
	done
}

# print_words SOURCE...
# A dictionary of the words that a reader's source has in quotes, so that it is never out of date.
print_words()
{
	printf '"%s"\n' '\xef\xbb\xbf' '\xff\xfe' '\x0d\x0a' '\x09' ';' '#' '//' '/*' '*/' 0x 1e308 \
		-1 0.5 nan 1023 1024 4096 65535 65536 4294967295 9223372036854775807 \
		18446744073709551615 null true 4K 2M 1G
	grep -rohE '"[A-Za-z][A-Za-z0-9_./-]{1,40}"' "$@" | grep -v '\.h"' | sort -u
}

# prepare_fuzzer NAME DIRECTORY [INPUTS]
# Writes DIRECTORY/seeds/ and DIRECTORY/words. INPUTS has other people's files, as further seeds.
prepare_fuzzer()
{
	local seeds=$2/seeds samples=tests/samples sources files=() others=''

	rm -rf "$seeds"
	mkdir -p "$seeds" "$2/corpus"
	case $1 in
	core | ioctls) sources=(kmod/policy) && write_noise "$seeds" ;;
	config) sources=(userspace/config/key*.c userspace/util/units.c) files=(userspace/presets/*) ;;
	replay) sources=(userspace/replay) files=("$samples"/{faults,outcomes,shootdown}.csv) ;;
	msccl)
		sources=(userspace/workloads/{msccl,collective.c}) files=("$samples"/*.xml)
		others='msccl/*.xml'
		;;
	matrix) sources=(userspace/workloads/matrix) files=("$samples"/matrix*) others='matrix/*' ;;
	scenario)
		sources=(userspace/workloads/scenario userspace/cli/options/{experiment,job,workload}.c)
		files=(userspace/scenarios/*.ini)
		;;
	model)
		sources=(userspace/workloads/moe/{config,layers,model}.c) files=("$samples/moe_config.json")
		others='models/*'
		;;
	routing-csv)
		sources=(userspace/workloads/moe/routing_csv.c) files=("$samples/moe_counts.csv")
		others='moe/*.csv'
		;;
	routing-json)
		sources=(userspace/workloads/moe/routing_json.c) files=("$samples/moe_tokens.json")
		others='moe/*.json'
		;;
	nccl-log) sources=(userspace/workloads/trace/nccl) files=("$samples/job_nccl.log") ;;
	kineto) sources=(userspace/workloads/trace/kineto) files=("$samples/job_kineto.json") ;;
	chakra)
		sources=(userspace/workloads/trace/chakra) files=("$samples"/job_chakra/*.et)
		others='traces/chakra/*/*.0.et'
		;;
	groups) sources=(userspace/workloads/trace/chakra) files=("$samples"/job_chakra/*.json) ;;
	resume) sources=(userspace/cli/sweep/{columns,resume/*}.c) && write_sweeps "$seeds" ;;
	esac
	[[ ! -d tests/fuzz/inputs/$1 ]] || files+=("tests/fuzz/inputs/$1"/*)
	[[ ! $others || ! -d ${3:-} ]] || mapfile -tO "${#files[@]}" files < <(compgen -G "$3/$others")
	((${#files[@]} == 0)) || cp --backup=numbered "${files[@]}" "$seeds"
	print_words "${sources[@]}" >"$2/words"
}

# run_fuzzer PROGRAM NAME DIRECTORY FLAG...
# The time-out is for an input that hangs: a busy machine must not reach it.
run_fuzzer()
{
	"$1" "--fuzzer=$2" -dict="$3/words" -artifact_prefix="$3/" -timeout=300 -rss_limit_mb=1024 \
		-print_final_stats=1 -print_funcs=0 -reload=0 -len_control=100 "${@:4}" \
		"$3/corpus" "$3/seeds"
}

# Prints "EXECUTIONS EDGES" for a log of one or more runs.
read_progress()
{
	awk '$1 == "stat::number_of_executed_units:" { runs += $2 }
		/^#[0-9]/ && $3 == "cov:" { edges = $4 }
		END { print runs + 0, edges + 0 }' "$1"
}

# Prints the inputs that failed in a log.
read_findings()
{
	sed -n 's/.*Test unit written to //p' "$1" | grep -v /slow-unit- | sort -u
}
