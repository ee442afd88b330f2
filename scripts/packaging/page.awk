# Fits a page of docs/ to a man page: headings move up, tables become lists, which suit any width,
# and links become names. `links` holds pairs of a file and its man page; `own` is this file.

function named(text,    before, link, label, file) {
	while (match(text, /!?\[[^][]*\]\([^ )]*\)/)) {
		link = substr(text, RSTART, RLENGTH)
		before = before substr(text, 1, RSTART - 1)
		text = substr(text, RSTART + RLENGTH)
		label = file = link
		gsub(/^!?\[|\].*/, "", label)
		gsub(/.*\]\(|[#)].*/, "", file)
		link = file in page ? page[file] : file
		before = before (label == file ? link : file == "" || file == own ? label : label " (" link ")")
	}
	return before text
}

function cells(row, cell,    count, i) {
	gsub(/\\\|/, "\001", row)
	count = split(row, cell, / *\| */)
	for (i = 2; i < count; i++)
		gsub(/\001/, "|", cell[i])
	return count
}

FNR == 1 {
	words = split(links, word, " ")
	for (i = 1; i < words; i += 2)
		page[word[i]] = word[i + 1]
	print "\n# " (own == "cli.md" || own == "service.md" ? "USAGE" : "DESCRIPTION")
	next
}

# cli.md opens with a list of the commands, which its man page already has.
own == "cli.md" && fences < 2 { fences += /^```/; next }

/^```/ { in_code = !in_code; print "```"; next }
in_code { print; next }
{ $0 = named($0) }

sub(/^## /, "# ") { print toupper($0); next }
sub(/^###/, "##") { print; next }

/^\|/ {
	if (++rows == 1)
		cells($0, title)
	if (rows <= 2)
		next
	count = cells($0, cell)
	text = ""
	for (i = 3; i < count; i++) {
		if (cell[i] == "")
			continue
		text = text (text == "" ? "" : "  \n  ")
		text = text (count > 4 && title[i] !~ /^(Meaning|Value)$/ ? title[i] ": " : "") cell[i]
	}
	print "\n" (cell[2] == "" ? "-" : cell[2]) (text == "" ? "" : "\n: " text)
	next
}
{ rows = 0; print }

END {
	print "\n# SEE ALSO\n"
	for (i = 1; i < words; i += 2)
		if (word[i] != own)
			others = others (others == "" ? "" : ", ") word[i + 1]
	print others
}
