# shellcheck shell=bash disable=SC1090,SC2154,SC2317
# Runs one call, as `bash -c LAUNCHER SCRIPT JOB`, on Bash 3.2 or later. A script's functions may have the names of
# builtins, hence `builtin`.

# Loads JOB's leading variables whose names start with $1. Each is a name, then a value, both ended by a NUL.
_toolcrib_load() {
    builtin local LC_ALL=C IFS='' name
    while builtin read -r -d '' name && [[ $name == "$1"* ]]; do
        [[ $name == *']' ]] || builtin unset -v "$name"
        builtin read -r -d '' "${name?}"
    done <"$_toolcrib_job"
}

_toolcrib_has() { builtin declare -F "$1" >/dev/null; }

_toolcrib_call() {
    builtin eval "$_toolcrib_defaults"
    if _toolcrib_has _argc_before; then _argc_before; fi
    _toolcrib_has "$argc__fn" || builtin return 0
    "$argc__fn" ${argc__positionals[@]+"${argc__positionals[@]}"}
    _toolcrib_status=$?
    if _toolcrib_has _argc_after; then _argc_after; fi
    # If the script goes on to call it too, it gets the same status and no second run.
    builtin eval "function $argc__fn { builtin return $_toolcrib_status; }"
    builtin return "$_toolcrib_status"
}

# For the eval line. The arguments are loaded again, since they win over what the script has set above it.
argc() {
    if [[ ${1-} == --argc-eval ]]; then
        builtin echo '_toolcrib_load argc_; _toolcrib_call'
    else
        command argc "$@"
    fi
}

unset -v "${!argc_@}" "${!_toolcrib_@}"
_toolcrib_job=$1 _toolcrib_file=$0 _toolcrib_source=("$0")
_toolcrib_load ''
if [[ $_toolcrib_text ]]; then
    _toolcrib_file=$LLM_OUTPUT.${0##*/}
    printf %s "$_toolcrib_text" >"$_toolcrib_file" || exit
fi
set -- ${_toolcrib_argv[@]+"${_toolcrib_argv[@]}"}

. "$_toolcrib_file"
_toolcrib_status=$?
if [[ $_toolcrib_calls_itself || $_toolcrib_status != 0 ]]; then builtin exit "$_toolcrib_status"; fi
_toolcrib_call
