# ---- This file's own content

check_tools() {
    for tool in tar gzip sha256sum; do
        command -v "$tool" >/dev/null || fail "this installer needs $tool, which is not on PATH"
    done
}

check_own_hash() {
    [ -f "$0" ] || fail "run this installer as a file, not through a pipe"
    stated=$(sed -n '2{s/.*: //p;q;}' <"$0")
    actual=$(tail -n +3 <"$0" | sha256sum)
    [ "$stated" = "${actual%% *}" ] ||
        fail "$0 is damaged: its content does not match its hash; copy it again, in binary mode"
}

archive() {
    tail -n "+$archive_line" <"$0" | gzip -dc
}

# unpack_into FOLDER [MEMBER]
# Files get the present time, or Python would trust bytecode of an earlier version.
unpack_into() {
    mkdir -p "$1"
    archive | (cd "$1" && shift && tar -xmf - "$@") || fail "could not unpack into $1"
    # A pipe hides gzip's failure, so look for the archive's last member.
    [ -f "$1/packages/vendors/$vendor/$checksums" ] || fail "could not unpack all files into $1"
}

is_intact() {
    (cd "$1" && sha256sum -c "$checksums") >/dev/null 2>&1
}
