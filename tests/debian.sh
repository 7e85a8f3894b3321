# shellcheck shell=bash
# Installs missing programs from Debian's packages. Source it, call `need` for each program, then `install_needed`.

packages=()

# need PROGRAM PACKAGE...
need() { command -v "$1" >/dev/null || packages+=("${@:2}"); }

install_needed() {
  ((${#packages[@]})) || return 0
  local as_root=()
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${packages[@]}"
}
