# shellcheck shell=bash disable=SC1090,SC2154,SC2317
# Runs one call, as `bash -c LAUNCHER SCRIPT JOB`, on Bash 3.2 or later. JOB sets the argc_ variables and our own.
# A script's functions may have the names of builtins, hence `builtin`.

# In a multibyte locale, Bash is slow over a long word. After `local LC_ALL`, old Bash would stay in C.
_toolcrib_c_locale() { _toolcrib_locale=${LC_ALL+=$LC_ALL} LC_ALL=C; }
_toolcrib_own_locale() {
    if [[ $_toolcrib_locale ]]; then LC_ALL=${_toolcrib_locale#=}; else builtin unset LC_ALL; fi
}

_toolcrib_load() {
    builtin local IFS='' _toolcrib_settings _toolcrib_count=0
    builtin read -r -d '' _toolcrib_settings
    builtin read -r -d '' _toolcrib_arguments
    while builtin read -r -d '' "_toolcrib_long$((_toolcrib_count++))"; do :; done
    builtin eval "$_toolcrib_settings$_toolcrib_arguments"
}

_toolcrib_has() { builtin declare -F "$1" >/dev/null; }

_toolcrib_call() {
    builtin eval "$_toolcrib_defaults"
    if _toolcrib_has _argc_before; then _argc_before; fi
    _toolcrib_has "$argc__fn" || builtin return 0
    # Under `set -u`, old Bash refuses to expand an empty array.
    if ((${#argc__positionals[@]})); then builtin set -- "${argc__positionals[@]}"; fi
    "$argc__fn" "$@"
    _toolcrib_status=$?
    if _toolcrib_has _argc_after; then _argc_after; fi
    # If the script goes on to call it too, it gets the same status and no second run.
    builtin eval "function $argc__fn { builtin return $_toolcrib_status; }"
    builtin return "$_toolcrib_status"
}

# The arguments are set again, since they win over what the script has set above this line.
_toolcrib_eval_line() {
    _toolcrib_c_locale
    builtin eval "$_toolcrib_arguments"
    _toolcrib_own_locale
    _toolcrib_call
}

argc() {
    if [[ ${1-} == --argc-eval ]]; then builtin echo _toolcrib_eval_line; else command argc "$@"; fi
}

unset -v "${!argc_@}" "${!_toolcrib_@}"
_toolcrib_file=$0 _toolcrib_source=("$0")
_toolcrib_c_locale
_toolcrib_load <"$1"
if [[ $_toolcrib_text ]]; then
    _toolcrib_file=$LLM_OUTPUT.${0##*/}
    printf %s "$_toolcrib_text" >"$_toolcrib_file" || exit
fi
if [[ $_toolcrib_only_eval ]]; then
    # Making a comment of the rest of the eval line saves its subshell, which takes as long as starting Bash.
    shopt -s expand_aliases
    alias eval='builtin unalias eval; builtin shopt -u expand_aliases; _toolcrib_eval_line #'
fi
# The first `.` copies the arguments to BASH_ARGV in quadratic time, so let it come while they are few.
. /dev/null
set -- "${_toolcrib_argv[@]}"
_toolcrib_own_locale

. "$_toolcrib_file"
_toolcrib_status=$?
if [[ $_toolcrib_calls_itself || $_toolcrib_status != 0 ]]; then builtin exit "$_toolcrib_status"; fi
_toolcrib_call
