# Turns a program's --help into Markdown for a man page. With nested=1, it makes no headings.

function plain(text) {
	gsub(/[][\\*_<>|~`]/, "\\\\&", text)
	return text
}

function heading(title) {
	if (!nested)
		print "\n# " title "\n"
}

sub(/^Usage: /, "") {
	heading("SYNOPSIS")
	print "\n`" $0 "`\n"
	heading("DESCRIPTION")
	next
}

/^(Commands|Options|Examples):$/ { part = $0 }
/^$/ {
	print part == "Examples:" ? "```\n" : ""
	part = ""
	in_option = 0
	next
}

/^Examples:$/ {
	heading("EXAMPLES")
	print "\n```"
	next
}
part == "Examples:" { print substr($0, 3); next }
part == "Commands:" || /^Options:$/ { next }

/^ +-/ {
	if (!options++)
		heading("OPTIONS")
	sub(/^ +/, "")
	gap = index($0, "  ")
	text = substr($0, gap)
	sub(/^ +/, "", text)
	print "\n`" substr($0, 1, gap - 1) "`\n: " plain(text)
	in_option = 1
	next
}
in_option { sub(/^ +/, "") }
{ print plain($0) }

END { print part == "Examples:" ? "```\n" : "" }
