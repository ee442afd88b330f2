#compdef sessionctl
# Completion for zsh. sessionctl itself says what fits: see cli/completion.h.

local answer word outcome=1
local -a answers described unfinished

answers=(${(f)"$(${(Q)~words[1]} --complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)"})
for answer in $answers; do
	word=${answer%%$'\t'*}
	case $answer in
	:*) ;;
	*$'\t'*) described+=("${word//:/\\:}:${answer#*$'\t'}") ;;
	*:) unfinished+=($word) ;;
	*) described+=("${word//:/\\:}") ;;
	esac
done
_describe sessionctl described && outcome=0
compadd -S '' -a unfinished && outcome=0

compset -P '--[^=]##='
case $answers[-1] in
:files) _files && outcome=0 ;;
:folders) _files -/ && outcome=0 ;;
:programs) _command_names -e && outcome=0 ;;
esac
return outcome
