# Completion for bash. sessionctl itself says what fits: see cli/completion.h.

_sessionctl() {
	local line=${COMP_LINE:0:COMP_POINT} words=() piece i answer

	# bash splits words at = and : too. Pieces with no space between them are one word.
	for ((i = 0; i <= COMP_CWORD; i++)); do
		[[ $i != 0 && $line != [[:space:]]* ]] || words+=('')
		line=${line#"${line%%[![:space:]]*}"}
		piece=${line:0:${#COMP_WORDS[i]}}
		words[-1]+=$piece
		line=${line:${#piece}}
	done

	# Only $2, the end of the last word, is replaced.
	local kept=${words[-1]%"$2"}
	COMPREPLY=()
	while IFS=$'\t' read -r answer _; do
		case $answer in
		:files | :folders | :programs)
			[[ -z $kept || $kept == --*= ]] || continue
			local -A actions=([:files]=file [:folders]=directory [:programs]=command)
			compopt -o filenames
			mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -A "${actions[$answer]}" -- "$2")
			;;
		*:)
			compopt -o nospace
			;&
		*) COMPREPLY+=("${answer#"$kept"}") ;;
		esac
	done < <("${1/#\~\//$HOME/}" --complete "${words[@]:1}" 2>/dev/null)
}

complete -F _sessionctl sessionctl
