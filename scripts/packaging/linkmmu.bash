# SPDX-License-Identifier: GPL-2.0-only OR MIT
# shellcheck shell=bash
#
# Completion for linkmmu(1), on top of bash-completion.
#
# It holds no lists. Commands, options and operands come from --help, keys from 'linkmmu keys', and
# other words from the error for an unknown one, which names those that are known.
#
# The functions share the variables of _linkmmu(). What the user typed is only ever compared or
# passed as an argument. So there is no 'compgen -W', and no _filedir, which both expand words.

# Its input is a trace, for replay. No command may be left to read the terminal.
_linkmmu_ask()
{
	command "$program" "$@" 2>&1 <<<$'npa\n0'
}

# _linkmmu_known ARGUMENT...
# Prints the words that could stand in place of the '?' among the arguments.
_linkmmu_known()
{
	local list='\(known: ([^)]*)\)' word="is neither '([^']*)'" answer

	answer=$(_linkmmu_ask "$@")
	[[ $answer =~ $list || $answer =~ $word ]] && echo "${BASH_REMATCH[1]//, /$'\n'}"
}

# Prints the single words of a description that ends as in ": one (default), two or three".
_linkmmu_described()
{
	sed -En 's/ \(default\)//; s/.*: (.* or .*)/\1/; T; s/, | or /\n/g; p' | grep -v ' '
}

# _linkmmu_offer TYPED [SUFFIX]
# Offers the lines of its input that begin with TYPED, which is the end of the current word.
_linkmmu_offer()
{
	local word

	while IFS= read -r word; do
		[[ $word != "$1"* ]] || COMPREPLY+=("${replaced%"$1"}$word${2-}")
	done
}

# _linkmmu_offer_value TYPED
# As above, for the last value of a list if the command takes lists.
_linkmmu_offer_value()
{
	if [[ $usage == *LIST* ]]; then
		_linkmmu_offer "${1##*,}"
	else
		_linkmmu_offer "$1"
	fi
}

# Readline does it, if nothing else is offered, and knows how to quote.
_linkmmu_offer_files()
{
	compopt -o default
}

_linkmmu_commands()
{
	_linkmmu_ask --help | sed -En '/^Commands:/,/^$/s/^  (\S+) .*/\1/p'
}

_linkmmu_options()
{
	sed -En 's/^  (-., )?(--\S+).*/\2/p' <<<"$help"
}

# _linkmmu_argument OPTION
# Sets 'option' to its long name and 'argument' to what it takes, such as FILE. Fails for a switch.
_linkmmu_argument()
{
	local row=$'\n  (-., )?(--[a-z_-]+) ([A-Z][A-Z=/]*)(.*)' rest=$help

	while [[ $rest =~ $row ]]; do
		if [[ $1 == "${BASH_REMATCH[2]}" || "$1, " == "${BASH_REMATCH[1]}" ]]; then
			option=${BASH_REMATCH[2]} argument=${BASH_REMATCH[3]}
			return 0
		fi
		rest=${BASH_REMATCH[4]}
	done
	return 1
}

# _linkmmu_keys TYPED
_linkmmu_keys()
{
	local key

	_linkmmu_ask keys | while read -r key _; do
		[[ $key == [[:lower:]]* && $key == "$1"* ]] || continue
		# With no Link MMU named, this changes nothing.
		[[ $name != tune || $(_linkmmu_ask tune "$key=?") == *"'?'"* ]] && echo "$key"
	done
}

# _linkmmu_values KEY
_linkmmu_values()
{
	local key meaning

	if [[ $1 == *page_size ]]; then
		printf '%s\n' {4,8,16,32,64,128,256,512}K {1,2,4,8,16,32,64,128,256,512}M 1G
		return
	fi
	_linkmmu_known keys --set "$1=?" && return
	_linkmmu_ask keys | while read -r key _ _ meaning; do
		[[ $key != "$1" ]] || _linkmmu_described <<<"$meaning"
	done
}

_linkmmu_complete_setting()
{
	if [[ $cur == *=* ]]; then
		_linkmmu_offer_value "${cur#*=}" < <(_linkmmu_values "${cur%%=*}")
	else
		_linkmmu_offer "$cur" = < <(_linkmmu_keys "$cur")
		compopt -o nospace
	fi
}

# The command looks at a name only once it has something to run. Workloads differ in algorithms.
_linkmmu_names()
{
	local workloads workload

	case $usage in
	*WORKLOAD*) ;;
	*TRACE*) _linkmmu_known "$name" - "$option" '?'; return ;;
	*) _linkmmu_known "$name" "$option" '?'; return ;;
	esac
	if [[ $option == --algo && $operand ]]; then
		IFS=, read -ra workloads <<<"$operand"
	else
		mapfile -t workloads < <(_linkmmu_known "$name" '?')
	fi
	for workload in "${workloads[@]}"; do
		[[ $workload != -* ]] || continue
		_linkmmu_known "$name" "$workload" --gpus 2 --size 4K --backend local "$option" '?'
		[[ $option == --algo ]] || break
	done | sort -u
}

_linkmmu_complete_argument()
{
	case $argument in
	FILE) _linkmmu_offer_files ;;
	KEY=VALUE) _linkmmu_complete_setting ;;
	NAME | MODE | TYPE) _linkmmu_offer_value "$cur" < <(_linkmmu_names) ;;
	HOW)
		_linkmmu_offer_value "$cur" < <(grep "^  $option " <<<"$help" | _linkmmu_described)
		_linkmmu_offer_files
		;;
	esac
}

# Fails if no operand can stand here.
_linkmmu_complete_operand()
{
	local kind

	read -r _ _ _ kind _ <<<"$usage"
	[[ ! $operand || $kind == *... ]] || return
	case $kind in
	WORKLOAD | '[NAME]') _linkmmu_offer_value "$cur" < <(_linkmmu_known "$name" '?') ;;
	KEY=VALUE...) _linkmmu_complete_setting ;;
	TRACE* | '[RESULTS]...') _linkmmu_offer_files ;;
	*) return 1 ;;
	esac
}

_linkmmu_complete_command()
{
	local name=${words[1]} help usage option argument operand='' i

	_linkmmu_commands | grep -qxFe "$name" || return
	help=$(_linkmmu_ask help "$name")
	usage=${help%%$'\n'*}
	for ((i = 2; i < cword; i++)); do
		if _linkmmu_argument "${words[i]}"; then
			# The value is the next word, which may be the one to complete.
			((++i < cword)) || { _linkmmu_complete_argument; return; }
		elif [[ ${words[i]} != -?* && ${words[i - 1]} != -? ]]; then
			# Not a short option's value: run takes sweep's, but does not list them.
			operand=${words[i]}
		fi
	done
	if [[ $cur == --*=* ]]; then
		_linkmmu_argument "${cur%%=*}" && cur=${cur#*=} && _linkmmu_complete_argument
	elif [[ $cur == -* ]] || ! _linkmmu_complete_operand; then
		_linkmmu_offer "$cur" < <(_linkmmu_options)
	fi
}

_linkmmu()
{
	# Readline replaces only what follows the last '=', or an opening quote.
	local replaced=$2
	local program=${1/#\~\//"$HOME"/} IFS=$' \t\n'
	# shellcheck disable=SC2034 # _init_completion sets all four
	local cur prev words cword

	_init_completion -n =: || return
	cur=${cur//[\"\']/}
	if ((cword == 1)) && [[ $cur == -* ]]; then
		_linkmmu_offer "$cur" <<<$'--help\n--version'
	elif ((cword == 1)) || [[ $cword == 2 && ${words[1]} == help ]]; then
		_linkmmu_offer "$cur" < <(_linkmmu_commands)
	elif [[ ${words[1]} != help ]]; then
		_linkmmu_complete_command
	fi
	return 0
}

complete -F _linkmmu linkmmu
