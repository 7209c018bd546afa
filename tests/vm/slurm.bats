#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only OR MIT
#
# Submits the manual's job array, as it is printed, to a real Slurm.

bats_require_minimum_version 1.5.0

# block CAPTION
# Prints the manual's one block with that caption.
block()
{
	awk -v RS= -v caption=":caption: $1" '
		wanted { sub(/^ +/, ""); gsub(/\n +/, "\n"); print; found++ }
		{ wanted = index($0, caption) } END { exit found != 1 }' "$project"/Documentation/*.rst
}

# Leaves Slurm's record of the tasks in 'jobs', and the joined parts in pod.csv.
submit_and_join()
{
	local state=$BATS_RUN_TMPDIR/slurm$((++submissions))-$$

	# shellcheck disable=SC2016 # for the inner shell
	timeout 600 "$project/tests/vm/with-slurm" "$state" sh -ec '
		sbatch "$1"
		while tasks=$(squeue --noheader); [ "$tasks" ]; do sleep 0.2; done' - ../recipe.sh
	cp "$state/jobs" .
	sh -e ../join.sh
}

# Rows may come in any order, but the header is first.
equals_plain_sweep()
{
	[ "$(head -n 1 pod.csv)" = "$(head -n 1 ../plain.csv)" ]
	diff <(sort pod.csv) <(sort ../plain.csv)
}

setup_file()
{
	local lists

	project=$(realpath "$BATS_TEST_DIRNAME/../..")
	export project PATH=$project/build:$PATH
	exec </dev/null
	cd "$BATS_FILE_TMPDIR" || return
	block sweep.sbatch >recipe.sh
	grep -h '^ *awk .*part\*\.csv' "$project"/Documentation/*.rst >join.sh
	read -ra lists < <(sed -n 's/.*linkmmu sweep \(.*\) --workers.*/\1/p' recipe.sh)
	linkmmu sweep "${lists[@]}" -o plain.csv
	mkdir 'first run'
	cd 'first run' || return
	submit_and_join
}

setup()
{
	cd "$BATS_FILE_TMPDIR/first run" || return
	exec </dev/null
}

@test "Slurm runs 16 tasks of 4 CPUs, and each writes rows of its own" {
	cat jobs slurm-*.out
	[ "$(grep -c 'JobState=COMPLETED .*ProcCnt=4 .*ExitCode=0:0' jobs)" = 16 ]
	for task in {1..16}; do
		[ "$(wc -l <"part$task.csv")" -gt 1 ]
	done
}

@test "the joined parts are the plain sweep" {
	# A header, and 4 counts of GPUs by 13 sizes.
	[ "$(wc -l <pod.csv)" = 53 ]
	equals_plain_sweep
}

@test "submitted again, it finishes the parts that were cut short and leaves the others" {
	mkdir ../again
	cp -p part*.csv ../again
	cd ../again
	rm part1.csv
	: >part2.csv
	truncate -s -100 part16.csv

	submit_and_join
	equals_plain_sweep
	[ ! part3.csv -nt '../first run/part3.csv' ]
}
