# ---- Commands

print_help() {
    cat <<HELP
Usage: sh $0 [OPTION]...
Installs or upgrades $vendor $version, a package of Ascend custom operators.

  --install-path=DIR  use DIR/vendors/$vendor; the default root is ASCEND_CUSTOM_OPP_PATH,
                      or else ASCEND_OPP_PATH
  --uninstall         remove the installed version
  --no-host-build     leave out the libraries that need the CANN toolkit
  --no-sync           do not wait for the disk; for scratch folders
  --quiet             print only warnings and errors
  --info              describe the package
  --list              list its files
  --check             verify its hash
  --extract=DIR       also unpack it into DIR
  --noexec            do not install; for use with --extract
  --tar ARGUMENT...   run tar on the archive, as in --tar tvf
  --nox11             accepted, and without effect
HELP
}

print_info() {
    printf '%s\n' "Vendor: $vendor" "Version: $version" "Operators: $operator_count" "SoCs: $socs" \
        "Made for CANN: $release" \
        "Compiles host libraries when installed: $has_host_sources" \
        "Compiles AI CPU kernels when installed: $has_aicpu_sources"
}

install_package() {
    choose_target
    find_toolkit
    require_toolkit
    check_release
    mkdir -p "$vendors" || fail "cannot create $vendors; choose a place with --install-path=DIR"
    open_store
    require_own_folder
    if [ "$register" = yes ]; then
        read_config || fail "$config:1: CANN reads only this line, and it is not load_priority=a,b"
        prepare_config "$vendor${other_vendors:+,$other_vendors}"
    fi
    stage_package
    if ! cmp -s "$staged/$checksums" "$link/$checksums" || ! is_intact "$link"; then
        carry_foreign_files
        digest=$(sha256sum <"$staged/$checksums")
        switch_to_staged "$(printf '%.8s' "$digest")"
    fi
    [ "$register" = no ] || commit_config
    remove_old_versions
    report_installation
}

report_installation() {
    say "Installed $vendor $version in $link"
    # shellcheck disable=SC3013
    if [ "$register" = no ] || ! [ "$vendors" -ef "${ASCEND_OPP_PATH:-}/vendors" ]; then
        say "To use it: source $(quoted "$link/bin/set_env.bash")"
    fi
    case $link in
        *built-in*) warn "CANN takes any path that contains 'built-in' for its own operators" ;;
    esac
}

uninstall_package() {
    choose_target
    if [ ! -d "$vendors" ]; then
        say "$vendor is not installed in $vendors"
        return
    fi
    open_store
    ! is_copy || adopt_copy
    require_own_folder
    outcome="Removed $vendor from $vendors"
    [ -f "$link/$checksums" ] || outcome="$vendor is not installed in $vendors"
    carry_foreign_files
    if read_config && [ "$listed" = yes ]; then
        prepare_config "$other_vendors"
        commit_config
    fi
    if [ -d "$staged" ]; then
        switch_to_staged foreign
        warn "kept the files in $link that opbuild did not install"
    else
        rm -f "$link"
    fi
    remove_old_versions
    say "$outcome"
}

choose_action() {
    [ "$action" = install ] || [ "$action" = "$1" ] || fail "--$action and --$1 exclude each other"
    action=$1
}

require_value() {
    [ -n "${1#*=}" ] || fail "$1 needs a folder"
}

# The shell leaves ~ alone after the = of an option.
option_folder() {
    case ${1#*=} in
        \~ | \~/*) absolute "$HOME${1#*=\~}" ;;
        *) absolute "${1#*=}" ;;
    esac
}

main() {
    action=install
    install_path=
    extract_path=
    host_build=yes
    waits_for_disk=yes
    command -v sync >/dev/null || waits_for_disk=no
    while [ $# -gt 0 ]; do
        option=$1
        shift
        case $option in
            -h | --help)
                print_help
                return
                ;;
            --info | --list | --check | --uninstall | --noexec) choose_action "${option#--}" ;;
            --install-path=*) require_value "$option" && install_path=$(option_folder "$option") ;;
            --extract=*) require_value "$option" && extract_path=$(option_folder "$option") ;;
            --install-path | --extract) fail "write $option=DIR, with an equals sign" ;;
            --no-host-build) host_build=no ;;
            --no-sync) waits_for_disk=no ;;
            -q | --quiet) quiet=yes ;;
            --nox11) ;;
            --tar)
                choose_action tar
                break
                ;;
            *) fail "unknown option $option; see --help" ;;
        esac
    done

    check_tools
    check_own_hash
    [ -z "$extract_path" ] || unpack_into "$extract_path"
    case $action in
        info) print_info ;;
        list) archive | tar -tvf - ;;
        check) say "$0 is intact" ;;
        tar)
            keys=${1:?--tar needs arguments, such as tvf}
            shift
            archive | tar "$keys" - "$@"
            ;;
        install) install_package ;;
        uninstall) uninstall_package ;;
    esac
}

main "$@"
