#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"

ready='import ctypes, ensurepip, sys; ctypes.CDLL("libseccomp.so.2"); sys.exit(sys.version_info < (3, 11))'
python=python3
if ! "$python" -c "$ready" 2>/dev/null; then
    export DEBIAN_FRONTEND=noninteractive
    apt-get update
    apt-get install --yes libseccomp2 python3 python3-venv
    python=/usr/bin/python3
    if ! "$python" -c "$ready"; then  # Ubuntu 22.04's own is 3.10
        apt-get install --yes python3.11 python3.11-venv
        python=python3.11
    fi
fi
"$python" -m venv venv
venv/bin/pip install --quiet --requirement requirements.txt
