# ---- Switching versions
#
# No rename can replace a folder, but one can replace a link. So vendors/VENDOR is a link to
# vendors/.VENDOR.opbuild/HASH/VENDOR, and the rename of that link is the moment of the upgrade.

# Called before each rename, which might otherwise reach the disk ahead of what it relies on.
# One flush of the file system is far quicker than one of each file. An old sync has no -f.
flush() {
    [ "$waits_for_disk" = no ] || sync -f "$vendors" 2>/dev/null || sync
}

open_store() {
    vendors=$(cd "$vendors" && pwd)
    link=$vendors/$vendor
    store=$vendors/.$vendor.opbuild
    trap close_store EXIT
    trap 'exit 1' HUP INT PIPE TERM
    take_lock
    work=$store/work-$$
    staged=$work/packages/vendors/$vendor
    rm -rf "$store"/work-*
    mkdir -p "$work"
}

require_own_folder() {
    if ! exists "$link" || is_ours; then
        return
    fi
    ! is_copy || fail "$link is a copy, which cannot be replaced in one step; run --uninstall first"
    rmdir "$link" 2>/dev/null || fail "$link was not installed by opbuild; move it away first"
}

# Tools that follow links when they copy leave a real folder.
is_copy() {
    [ ! -L "$link" ] && [ -f "$link/$checksums" ]
}

adopt_copy() {
    choose_name copy
    mkdir "$store/$name"
    mv "$link" "$store/$name/"
    point_link_at_name
}

is_ours() {
    [ -L "$link" ] || return 1
    for kept in "$store"/*; do
        is_current "$kept" && return 0
    done
    # A link that leads nowhere holds nothing to lose.
    [ ! -e "$link" ]
}

is_current() {
    # shellcheck disable=SC3013 # in POSIX since 2024, and in every shell long before
    [ "$link" -ef "$1/$vendor" ]
}

# Writes to $work/foreign the files in a vendor folder that are neither in its manifest nor
# bytecode that Python has cached there.
list_foreign_files() {
    : >"$work/foreign"
    [ -d "$1" ] || return 0
    (cd "$1" && find . ! -type d ! -path '*/__pycache__/*.pyc') >"$work/present"
    printf './%s\n' "$checksums" >"$work/listed"
    [ ! -f "$1/$checksums" ] || cut -c 67- "$1/$checksums" >>"$work/listed"
    awk 'NR == FNR { listed[$0]; next } !($0 in listed)' "$work/listed" "$work/present" \
        >"$work/foreign"
}

# Files that someone else put into the vendor folder move on to the next version.
carry_foreign_files() {
    list_foreign_files "$link"
    while IFS= read -r file; do
        if exists "$staged/$file"; then
            cmp -s "$link/$file" "$staged/$file" ||
                fail "$link/${file#./} was not installed by opbuild and is in the way; move it away"
        else
            mkdir -p "$staged/${file%/*}"
            cp -pPR "$link/$file" "$staged/$file"
        fi
    done <"$work/foreign"
}

# Makes $staged the installed version, under a name that starts with $1.
switch_to_staged() {
    choose_name "$1"
    flush
    mv "$work/packages/vendors" "$store/$name"
    point_link_at_name
}

choose_name() {
    name=$1
    while exists "$store/$name"; do
        name=$name+
    done
}

point_link_at_name() {
    mkdir -p "$work/link"
    ln -s "${store##*/}/$name/$vendor" "$work/link/$vendor"
    flush
    # With the folder as its target, mv replaces the old link instead of following it.
    mv -f "$work/link/$vendor" "$vendors/"
}

remove_old_versions() {
    flush
    for old in "$store"/*; do
        if [ "$old" = "$work" ] || is_current "$old"; then
            continue
        fi
        list_foreign_files "$old/$vendor"
        if are_foreign_files_carried; then
            # Moved first, so that a half-deleted version is never taken for a user's files.
            mv "$old" "$work/old-${old##*/}"
        else
            warn "kept $old, which holds files that opbuild did not install"
        fi
    done
}

are_foreign_files_carried() {
    while IFS= read -r file; do
        exists "$link/$file" || return 1
    done <"$work/foreign"
}

close_store() {
    if [ $? -ne 0 ] && [ "$explained" = no ]; then
        printf 'error: stopped early; whatever is installed is whole. Run it again.\n' >&2
    fi
    if [ -n "${work:-}" ]; then
        rm -rf "$work" || true
        rmdir "$store" 2>/dev/null || true
    fi
    [ -z "${claim:-}" ] || rm -f "$claim"
}
