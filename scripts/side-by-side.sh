# shellcheck shell=bash
# Usage: side_by_side FUNCTION NAME...
#
# Calls FUNCTION NAME for each name, in order, with one call at a time for each core, and goes on after one fails. So
# put the longest first. What each prints is shown in one piece when it ends, with the time that it took.
side_by_side() (
    local function=$1 name logs failed=()
    shift
    logs=$(mktemp --directory)
    trap 'rm -rf "$logs"' EXIT

    call_timed() {
        local TIMEFORMAT="== $1 took %0R s (processor: %0U s user, %0S s system)"
        time ("$function" "$1" </dev/null) && touch "$logs/$1.passed"
    }

    # Each lane takes the next name that no other has taken.
    lane() {
        for name in "$@"; do
            mkdir "$logs/$name" 2>/dev/null || continue
            { echo "== $name" && call_timed "$name"; } >"$logs/$name/log" 2>&1 || true
            flock "$logs" cat "$logs/$name/log"
        done
    }

    if (($# == 1)); then
        call_timed "$1" || true
    else
        # Background jobs ignore an interrupt unless they ask for it again.
        for _ in $(seq "$(nproc)"); do (trap - INT && lane "$@") & done
        wait
    fi

    for name in "$@"; do [[ -f $logs/$name.passed ]] || failed+=("$name"); done
    if ((${#failed[@]} > 0)); then
        echo "Failed: ${failed[*]}" >&2
        return 1
    fi
)
