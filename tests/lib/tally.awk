# SPDX-License-Identifier: GPL-2.0-only OR MIT
#
# Counts the tests in a job's log, from TAP and from pytest's last line. Prints "PASSED FAILED
# LEFT-OUT", then a line for each suite. Whatever goes wrong outside a test counts as one failure.

function finish_suite(problem, seconds)
{
	if (problem && !bad)
		bad = 1
	report = report sprintf("%-12s %5d ok%s%s%s\n", suite, good, seconds,
				bad ? ", " bad " not ok" : "", problem ? ": " problem : "")
	passed += good
	failed += bad
	suites++
	suite = ""
}

function find_problem(status)
{
	if (status)
		return "exit status " status
	if (skipped)
		return "a test was skipped"
	if (good + bad == 0)
		return "no test ran"
	if (good + bad != planned)
		return planned " tests were planned"
	return ""
}

/^@@ expect / { expected = $3 }
/^@@ begin / { suite = $3; good = bad = skipped = planned = 0 }
suite == "" { next }
/^@@ end / { finish_suite(find_problem($3), sprintf(" %4d s", $4)) }

suite != "e2e" && /^1\.\.[0-9]+/ { planned += substr($1, 4) }
suite != "e2e" && /^(not )?ok [0-9]/ {
	if (tolower($0) ~ /# *(skip|todo)/) {
		skipped++
		bad++
	} else if ($1 == "ok") {
		good++
	} else {
		bad++
	}
}

# From tests/e2e/conftest.py.
suite == "e2e" && /^Left out: [0-9]+ / { left_out += $3 }

# Such as "1 failed, 20 passed, 3 deselected in 1.50s". A failure's text may quote one.
suite == "e2e" && /^[0-9]+ [a-z]+(, [0-9]+ [a-z]+)* in [0-9.]+s/ {
	good = bad = skipped = 0
	for (i = 1; $i != "in"; i += 2) {
		if ($(i + 1) ~ /^passed/)
			good += $i
		else if ($(i + 1) !~ /^(deselected|warning)/)
			bad += $i
		if ($(i + 1) ~ /^(skipped|x)/)
			skipped++
	}
	planned = good + bad
}

END {
	if (suite != "")
		finish_suite("it did not finish", "")
	if (job_status || !suites || suites != expected) {
		report = report sprintf("the job ended with status %d after %d of %d suites\n",
					job_status, suites, expected)
		if (!failed)
			failed = 1
	}
	printf "%d %d %d\n%s", passed, failed, left_out, report
}
