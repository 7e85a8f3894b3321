# shellcheck shell=bash
# Installs the interop suite's pinned tools and puts them on PATH. Source it from the repository's root.
# It needs Python 3.11 or later and Node.js 20 or later. Programs that are missing come from Debian's packages,
# apart from actionlint, cosign and oras, which micromamba fetches from conda-forge.

target=$(cargo metadata --format-version 1 --no-deps | python3 -c 'import json, sys; print(json.load(sys.stdin)["target_directory"])')
tools="$target/interop"
export PATH="$tools/venv/bin:$tools/bin:$tools/conda/bin:$PWD/guest-sdk/js/node_modules/.bin:$PATH"

source tests/debian.sh
need clang-16 clang-16 lld-16 wasi-libc libclang-rt-16-dev-wasm32
need tesseract tesseract-ocr
need tmux tmux
need man man-db
need chromium chromium
need nginx nginx
need systemd-analyze systemd
need docker-registry docker-registry
need htpasswd apache2-utils
need skopeo skopeo
need shellcheck shellcheck
install_needed

if command -v micromamba >/dev/null; then
  [[ -x $tools/conda/bin/actionlint ]] ||
    micromamba create --quiet --yes --prefix "$tools/conda" --channel conda-forge actionlint=1.7.12 cosign=3.0.4 oras=1.2.3
else
  echo "micromamba is not installed, so actionlint, cosign 3 and oras must be on PATH" >&2
fi

rustup target add wasm32-wasip2
[[ -d $tools/venv ]] || python3 -m venv "$tools/venv"
"$tools/venv/bin/pip" install --quiet --requirement tests/interop/requirements.txt
npm ci --prefix guest-sdk/js --ignore-scripts --no-audit --no-fund
npm ci --prefix tests/interop/oidc --ignore-scripts --no-audit --no-fund
[[ -x $tools/bin/wit-bindgen ]] ||
  CARGO_PROFILE_DEV_DEBUG=false cargo install wit-bindgen-cli --version 0.61.1 --locked --debug \
    --no-default-features --features c --root "$tools"
