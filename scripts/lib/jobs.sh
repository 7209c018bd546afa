# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
#
# Runs named jobs side by side and adds up their results. The script that sources this defines:
#
#   run_job NAME                 does the work, and may use the empty directory $scratch
#   judge_job NAME STATUS LOG    prints "PASSED FAILED [LEFT-OUT]", then any lines of detail

declare -A job_names=() job_starts=()
passed=0 failed=0 left_out=0 failed_jobs=()

start_job()
{
	local scratch=$logs/$1

	mkdir "$scratch"
	printf '%-14s started\n' "$1"
	# A process group of its own lets stop_jobs reach all that the job has started.
	set -m
	run_job "$1" </dev/null &>"$logs/$1.log" &
	set +m
	job_names[$!]=$1
	job_starts[$!]=$SECONDS
}

finish_a_job()
{
	local pid='' status=0 name verdict good bad absent word=ok

	# wait -n overlooks a job that has ended already, so look for one of those first.
	until [[ $pid ]]; do
		for pid in "${!job_names[@]}" ''; do
			kill -0 "$pid" 2>/dev/null || break
		done
		[[ $pid ]] || sleep 0.2
	done
	wait "$pid" || status=$?
	name=${job_names[$pid]}
	unset "job_names[$pid]"

	mapfile -t verdict < <(judge_job "$name" "$status" "$logs/$name.log")
	read -r good bad absent <<<"${verdict[0]:-0 1}"
	passed=$((passed + good)) failed=$((failed + bad)) left_out=$((left_out + absent))
	if ((bad > 0)); then
		word=FAILED
		failed_jobs+=("$name")
		printf '\n======== The log of %s\n' "$name"
		cat "$logs/$name.log"
		printf '======== End of the log of %s\n\n' "$name"
	fi
	printf '%-14s %s in %d s\n' "$name" "$word" $((SECONDS - job_starts[$pid]))
	((${#verdict[@]} < 2)) || printf '    %s\n' "${verdict[@]:1}"
}

stop_jobs()
{
	local pid

	for pid in "${!job_names[@]}"; do
		kill -- "-$pid" 2>/dev/null || true
	done
	wait
	rm -rf "$logs"
}

# run_jobs NAME...
# Starts them in this order, as many at once as there are CPUs. Fails if any of them does.
run_jobs()
{
	local name slots

	slots=$(nproc)
	logs=$(mktemp -d -t linkmmu-jobs.XXXXXX)
	trap stop_jobs EXIT
	for name; do
		[[ ! -d $logs/$name ]] || continue
		((${#job_names[@]} < slots)) || finish_a_job
		start_job "$name"
	done
	while ((${#job_names[@]} > 0)); do
		finish_a_job
	done

	printf '\nTook %d s.%s\n' "$SECONDS" "${failed_jobs[*]:+ Failures in: ${failed_jobs[*]}}"
	((left_out == 0)) || echo "Left out: $left_out tests on other people's files, which are not" \
		"beside this checkout; see Documentation/contributing.rst."
	echo "$passed passed, $failed failed"
	((failed == 0))
}

# make_variable NAME
# Prints the words of one of the Makefile's variables, one on a line.
make_variable()
{
	make -s -C "${project:?}" --eval "show: ; @printf '%s\n' \$($1)" show
}
