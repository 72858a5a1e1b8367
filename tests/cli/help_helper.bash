# The commands and options that there are, from the source's tables.

options_in() {
    grep -oE -- '--[a-z][a-z-]+' | sort -u
}

long_options() {
    sed -nE "s/^\t\{ (OPTION_\w+|'.'), \"([a-z-]+)\",.*/--\2/p" "$ROOT/resolver/cli/option_table.c" | options_in
}

commands() {
    sed -nE 's/^\t\[COMMAND_(\w+)\] = .*/\L\1/p' "$ROOT/resolver/cli/command_table.c" | grep -vx resolve
}
