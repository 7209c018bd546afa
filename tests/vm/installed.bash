# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash disable=SC2154 # the bats file sets project
#
# What must work however linkmmu was installed. Each check takes the PREFIX.

# same_as_built PREFIX ARGUMENT...
# Leaves the JSON in result.json, and fails unless the command in build/ gives the same.
same_as_built()
{
	"$1/bin/linkmmu" "${@:2}" --json >result.json
	"$project/build/linkmmu" "${@:2}" --json | cmp - result.json
}

# holds JQ-CONDITION
holds()
{
	jq -e "$1" result.json
}

check_presets()
{
	local file job=(run alltoall --gpus 2 --size 64K --backend local)

	diff -r "$project/userspace/presets" "$1/share/linkmmu/presets"
	for file in "$1"/share/linkmmu/presets/*; do
		same_as_built "$1" "${job[@]}" --preset "$(basename "$file" .ini)"
		holds ".time_ns == $("$1/bin/linkmmu" "${job[@]}" --config "$file" --json | jq .time_ns)"
	done
}

check_scenarios()
{
	diff -r "$project/userspace/scenarios" "$1/share/linkmmu/scenarios"
	# This one names a second file, which must be found beside it.
	"$1/bin/linkmmu" run --scenario "$1/share/linkmmu/scenarios/decode-and-kv.ini" \
		--backend local --json >result.json
	holds '[.jobs[] | select(.time_ns > 0).name] == ["decode", "prefill", "kv"]'
	check_report "$1" prefill
}

check_traces()
{
	local option

	for option in kineto=job_kineto.json chakra=job_chakra nccl-log=job_nccl.log; do
		same_as_built "$1" run "--${option%=*}" "$project/tests/samples/${option#*=}" --backend local
		holds ".workload == \"${option%=*}\" and .gpus == 8"
	done
}

check_topology_and_size()
{
	same_as_built "$1" topology --preset h100-ib --gpus 512
	# Half of the GPUs, each with a NIC of 400 Gb/s.
	holds '.bisection_gb_per_s == 256 * 50'
	same_as_built "$1" size alltoall --gpus 8 --size 1M --runs 4 --backend local
	holds '.sizing.recommended.meets_target'
	check_report "$1" 'walkers=[1-9]'
}

# check_report PREFIX PATTERN
# Through a link, from which the command must still find the report's code.
check_report()
{
	ln -sf "$1/bin/linkmmu" link
	./link report result.json -o report.html
	grep -q "$2" report.html
}
