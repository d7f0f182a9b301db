# Shared by the scripts beside it, which run from the top of the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

export PATH="$PATH:${CARGO_HOME:-$HOME/.cargo}/bin"
export CARGO_NET_RETRY=10
# No test may fetch the landmark model from its real address.
export PALMCLOCK_MODEL_URL=none
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")

# For downloads only. A test that fails is never run again.
retry() {
    local pause
    for pause in 5 20 60; do
        "$@" && return
        sleep "$pause"
    done
    "$@"
}

need() {
    retry sh packaging/apt-install "$@"
}
