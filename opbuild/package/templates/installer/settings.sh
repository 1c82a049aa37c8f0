# Installs a package of Ascend custom operators. Run `sh THIS_FILE --help`.
set -eu
umask 022
unset CDPATH GZIP TAR_OPTIONS
export LC_ALL=C

vendor="@vendor@"
version="@version@"
release="@release@"
first_release="@first_release@"
renaming_release="@renaming_release@"
version_folders="@version_folders@"
operator_count="@operator_count@"
socs="@socs@"
has_host_sources="@has_host_sources@"
has_aicpu_sources="@has_aicpu_sources@"
precompiled="@precompiled@"
archive_line="@archive_line@"

checksums=opbuild-manifest.sha256
newline='
'
quiet=no
explained=no

say() {
    [ "$quiet" = yes ] || printf '%s\n' "$*"
}

warn() {
    printf 'warning: %s\n' "$*" >&2
}

fail() {
    printf 'error: %s\n' "$*" >&2
    explained=yes
    exit 1
}

# Unlike test -e, this is also true of a link that leads nowhere.
exists() {
    [ -e "$1" ] || [ -L "$1" ]
}

absolute() {
    case $1 in
        /*) printf '%s\n' "$1" ;;
        *) printf '%s\n' "$PWD/$1" ;;
    esac
}

# Prints a word as the shell must be given it.
quoted() {
    escaped=$(printf '%s\n' "$1" | sed "s/'/'\\\\''/g") || return
    printf "'%s'\n" "$escaped"
}
