# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Completion for ev5prof. Commands, options and choices are read from --help.

_ev5prof_commands() {
	"$1" --help 2>/dev/null | awk '/^Examples:/ { exit } /^  [a-z]+ +[^ ]/ { print $1 }'
}

# The rest read a command's help from standard input.

_ev5prof_options() {
	sed '/^Examples:/,$d' | grep -oE '(^|[][ ,|])--?[a-zA-Z][a-z-]*' | tr -d '][ ,|' | sort -u
	echo --help
}

# _ev5prof_value OPTION: what the help calls its value, or else its choices as a|b|c.
_ev5prof_value() {
	awk -F '  +' -v option="$1" '
		/^Examples:/ { exit }
		/^  -/ {
			count = split($2, words, /,? /)
			for (i = 1; i < count; i++) {
				if (words[i] != option || words[count] ~ /^-/)
					continue
				text = $3
				gsub(/ \([^)]*\)|;.*/, "", text)
				if (gsub(/,? or |, /, "|", text) && text ~ /^[a-z0-9|-]+$/)
					print text
				else
					print words[count]
			}
		}' | paste -sd '|'
}

# What the synopsis has first after the command's name and its options.
_ev5prof_argument() {
	sed -nE '1 { s/^usage: ev5prof [a-z]+( \[(-|OPTION)[^]]*\](\.\.\.)?)* ?//; s/ .*//; p; }'
}

# _ev5prof_expand PROGRAM VALUE: the words that it stands for. None leaves it to file names.
_ev5prof_expand() {
	case $2 in
	SOURCE*) "$1" list 2>/dev/null | awk '$1 ~ /^[0-9]+$/ && $4 != "-" { print $2 }' ;;
	PID*) (cd /proc && printf '%s\n' [0-9]*) ;;
	*) tr '|' '\n' <<<"$2" | sed -n '/^[a-z][a-z0-9-]*$/p' ;;
	esac
}

_ev5prof() {
	local program=$1 typed=$2 previous=$3 help words value='' at

	for ((at = 2; at < COMP_CWORD; at++)); do
		[ "${COMP_WORDS[at]}" = -- ] || continue
		((at + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$typed")
		return 0
	done
	if ((COMP_CWORD == 1)); then
		words="$(_ev5prof_commands "$program") --help --version"
	else
		help=$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null) || return 0
		[[ $previous != -* ]] || value=$(_ev5prof_value "$previous" <<<"$help")
		if [ -z "$value" ] && [[ $typed = -* ]]; then
			words=$(_ev5prof_options <<<"$help")
		else
			((COMP_CWORD > 2)) && [[ $previous != -* ]] ||
				value=${value:-$(_ev5prof_argument <<<"$help")}
			words=$(_ev5prof_expand "$program" "$value")
		fi
	fi
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$typed")
}

complete -o default -F _ev5prof ev5prof
