# shellcheck shell=bash disable=SC1090,SC2154,SC2317
# Runs one call, as `bash -c LAUNCHER SCRIPT JOB`, on Bash 3.2 or later.
# JOB holds variables: a name, then its value, each ended by a NUL. Values are only ever read, never parsed.

_toolcrib_load() {
    local LC_ALL=C IFS='' _toolcrib_name
    while builtin read -r -d '' _toolcrib_name; do
        [[ $_toolcrib_name == *']' ]] || builtin unset -v "$_toolcrib_name"
        builtin read -r -d '' "${_toolcrib_name?}"
    done <"$_toolcrib_job"
}

_toolcrib_has() { builtin declare -F "$1" >/dev/null; }

_toolcrib_call() {
    builtin eval "$_toolcrib_defaults"
    if _toolcrib_has _argc_before; then _argc_before; fi
    if _toolcrib_has "$argc__fn"; then
        _toolcrib_called=1
        "$argc__fn" ${argc__positionals[@]+"${argc__positionals[@]}"}
        _toolcrib_status=$?
        if _toolcrib_has _argc_after; then _argc_after; fi
        # A script that goes on to call it too gets the same status, and no second run.
        builtin eval "function $argc__fn { builtin return $_toolcrib_status; }"
        builtin return "$_toolcrib_status"
    fi
}

# The eval line. Its variables are loaded again, because they must win over what the script set above it.
argc() {
    if [[ ${1-} == --argc-eval ]]; then builtin echo '_toolcrib_load; _toolcrib_call'; else command argc "$@"; fi
}

unset -v "${!argc_@}" "${!_toolcrib_@}"
_toolcrib_job=$1 _toolcrib_file=$0 _toolcrib_source=("$0")
_toolcrib_load
if [[ $_toolcrib_text ]]; then
    _toolcrib_file=$LLM_OUTPUT.${0##*/}
    printf %s "$_toolcrib_text" >"$_toolcrib_file" || exit
fi
set -- ${_toolcrib_argv[@]+"${_toolcrib_argv[@]}"}

if [[ $_toolcrib_calls_itself ]]; then
    . "$_toolcrib_file"
else
    . "$_toolcrib_file"
    _toolcrib_status=$?
    ((_toolcrib_status == 0)) || builtin exit "$_toolcrib_status"
    if [[ ! ${_toolcrib_called-} ]]; then _toolcrib_call; fi
fi
