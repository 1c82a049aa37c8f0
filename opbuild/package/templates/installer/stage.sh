# ---- The new version, made whole in $staged before anything installed is touched

stage_package() {
    if [ "$host_build" = yes ]; then
        unpack_into "$work"
        compile_libraries
        require_native_libraries
    else
        unpack_into "$work" packages
        if has_sources; then
            echo "Installed with --no-host-build: libraries are missing." \
                >"$staged/opbuild-incomplete"
        fi
    fi
    stamp_toolkit_version
    write_set_env
    write_checksums
}

compile_libraries() {
    if [ "$has_host_sources" = yes ]; then
        say "Compiling the host libraries with $toolkit"
        compile "$work/host" "$toolkit" "$staged"
    fi
    if [ "$has_aicpu_sources" = yes ]; then
        say "Compiling the AI CPU kernels with $toolkit"
        compile "$staged/op_impl/cpu/aicpu_kernel" "$toolkit"
    fi
}

# compile FOLDER ARGUMENT...
compile() {
    if ! (cd "$1" && shift && sh build.sh "$@") </dev/null >"$work/build.log" 2>&1; then
        cat "$work/build.log" >&2
        fail "compiling failed, so nothing was installed; --no-host-build leaves the libraries out"
    fi
}

# The loader looks only in the folder of its own processor.
require_native_libraries() {
    processor=$(uname -m)
    for libraries in op_proto/lib/linux op_impl/ai_core/tbe/op_tiling/lib/linux; do
        if [ -d "$staged/$libraries" ] && [ ! -d "$staged/$libraries/$processor" ]; then
            fail "this package's libraries were not compiled for $processor; build it on such a
machine, or without a toolkit. --no-host-build installs it as it is."
        fi
    done
}

# The loader skips a package from a compiler that it does not know. Unless the package came with
# libraries, its compiler is this machine's.
stamp_toolkit_version() {
    [ "$precompiled" = no ] || return 0
    compiler_version=$(toolkit_setting Version)
    [ -n "$compiler_version" ] || return 0
    printf 'custom_opp_compiler_version=%s\n' "$compiler_version" >"$staged/version.info"
}

write_set_env() {
    mkdir -p "$staged/bin"
    {
        printf '# Source this file to make CANN find the operators of %s.\n' "$vendor"
        print_prepend ASCEND_CUSTOM_OPP_PATH "$link"
        [ ! -d "$staged/op_api/lib" ] || print_prepend LD_LIBRARY_PATH "$link/op_api/lib"
    } >"$staged/bin/set_env.bash"
}

print_prepend() {
    word=$(quoted "$2")
    # shellcheck disable=SC2016 # expanded when the file is sourced
    printf 'export %s=%s"${%s:+:$%s}"\n' "$1" "$word" "$1" "$1"
}

write_checksums() {
    if [ "$host_build" = yes ] && has_sources; then
        # A build may have written any file.
        : >"$work/unsorted"
        set -- ! -path "./$checksums"
    else
        sed '\|  \./version\.info$|d' "$staged/$checksums" >"$work/unsorted"
        set -- -path ./version.info -o -path ./bin/set_env.bash -o -path ./opbuild-incomplete
    fi
    (cd "$staged" && find . ! -type d \( "$@" \) -exec sha256sum {} +) >>"$work/unsorted"
    sort -k 2 "$work/unsorted" >"$staged/$checksums"
}
