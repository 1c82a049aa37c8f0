# ---- The toolkit's release

# Prints a key's value from the toolkit's version.info, or nothing.
toolkit_setting() {
    [ -n "$toolkit" ] || return 0
    for part in $version_folders; do
        if [ -f "$toolkit/$part/version.info" ]; then
            sed -n "s/^$1=\"*\([^\"[:space:]]*\).*/\1/p" "$toolkit/$part/version.info" | sed 1q
            return
        fi
    done
}

# Prints the first two numbers of a key's value, as in 8.1, or nothing.
toolkit_number() {
    number='\([0-9]\{1,3\}\)'
    toolkit_setting "$1" | sed -n "s/^$number\.$number\(\..*\)\{0,1\}$/\1.\2/p"
}

is_before() {
    [ "${1%.*}" -lt "${2%.*}" ] || { [ "${1%.*}" -eq "${2%.*}" ] && [ "${1#*.}" -lt "${2#*.}" ]; }
}

# Before 8.5 the folder has the release's name, and a compiler 7.x has a number of its own.
check_release() {
    found=$(toolkit_number version_dir)
    if [ -z "$found" ]; then
        found=$(toolkit_number Version)
        [ -n "$found" ] && ! is_before "$found" 8.0 || return 0
    fi
    [ "$found" != "$release" ] || return 0
    mismatch="this package was made for CANN $release, but $toolkit is CANN $found"
    remedy="Build it with \`cann: $found\` in opbuild.yaml."
    # An installation without libraries is not meant for this toolkit to run.
    report=fail
    [ "$host_build" = yes ] || report=warn
    if is_before "$found" "$first_release"; then
        $report "$mismatch, which is too old for it. $remedy"
    elif ! is_before "$found" "$renaming_release"; then
        $report "$mismatch, which has another name for one of its SoCs. $remedy"
    else
        warn "$mismatch. $remedy"
    fi
}
