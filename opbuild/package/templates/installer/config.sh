# ---- vendors/config.ini, of which the loader reads only the first line

# Sets $other_vendors to the listed vendors but ours, in order, and $listed to whether ours is.
read_config() {
    config=$vendors/config.ini
    other_vendors=
    listed=no
    [ -s "$config" ] || return 0
    line=$(sed -n 1p "$config") || fail "cannot read $config"
    case $line in
        *=*=*) return 1 ;;
        *=*) ;;
        *) return 1 ;;
    esac
    names=${line#*=},
    while [ -n "$names" ]; do
        name=${names%%,*}
        names=${names#*,}
        name=${name#"${name%%[![:space:]]*}"}
        name=${name%"${name##*[![:space:]]}"}
        if [ "$name" = "$vendor" ]; then
            listed=yes
        elif [ -n "$name" ]; then
            other_vendors=${other_vendors:+$other_vendors,}$name
        fi
    done
}

# Writes the next config.ini aside, with the old one's mode and further lines.
prepare_config() {
    next_config=$work/config.ini
    if [ ! -f "$config" ]; then
        printf 'load_priority=%s\n' "$1" >"$next_config"
        return
    fi
    cp -p "$config" "$next_config"
    writable=$(find "$next_config" -perm -200)
    chmod u+w "$next_config"
    printf 'load_priority=%s\n' "$1" >"$next_config"
    sed 1d "$config" >>"$next_config"
    [ -n "$writable" ] || chmod u-w "$next_config"
}

commit_config() {
    flush
    # The loader logs an error for an empty list, but not for a missing file.
    written=$(cat "$next_config")
    if [ "$written" = load_priority= ]; then
        rm -f "$config"
    else
        mv -f "$next_config" "$config"
    fi
}
