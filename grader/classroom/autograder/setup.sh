#!/usr/bin/env bash
set -euo pipefail
cd "$(dirname "$0")"

version=$(cat python-version)
ready='import ctypes, ensurepip; ctypes.CDLL("libseccomp.so.2")'
if ! python3 -c "$ready" 2>/dev/null; then
    export DEBIAN_FRONTEND=noninteractive
    apt-get update
    apt-get install --yes libseccomp2 python3 python3-venv
fi
python=python$version
if ! "$python" -c "$ready" 2>/dev/null; then  # a distribution has few versions, and uv has them all
    python3 -m venv installer
    installer/bin/pip install --quiet uv
    export UV_PYTHON_INSTALL_DIR="$PWD/pythons"
    installer/bin/uv python install --no-bin "$version"
    python=$(installer/bin/uv python find --managed-python --no-project "$version")
fi
"$python" -m venv venv
if ! venv/bin/pip install --quiet --only-binary :all: --requirement requirements.txt; then
    echo "Not all of the teacher's versions are built for Python $version, so others may be taken."
    venv/bin/pip install --quiet --requirement other-versions.txt
fi
venv/bin/pip freeze
