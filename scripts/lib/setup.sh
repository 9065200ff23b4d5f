# shellcheck shell=bash
# What scripts/build, demo and test share. Sourcing it enters the top of the checkout.

cd "$(dirname "${BASH_SOURCE[0]}")/../.." || exit
PATH=$PATH:/usr/sbin:/sbin

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# install_packages JOB: whichever packages of scripts/packages.txt that job needs and lacks.
install_packages() {
  local package missing=()
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian: install the equivalents of scripts/packages.txt yourself." >&2
    return
  fi
  while read -r package; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
      missing+=("$package")
  done < <(awk -v job="[$1]" '/^\[/ { if (done) exit; done = ($0 == job); next } /^[a-z0-9]/' \
    scripts/packages.txt)
  [ ${#missing[@]} != 0 ] || return 0
  echo "Installing ${missing[*]}"
  as_root apt-get -qq update
  # Debian starts and enables a service when it installs one. The tests run their own, and a
  # second subnet manager would disturb a real fabric.
  local hold=/usr/sbin/policy-rc.d status=0
  if [ -e $hold ]; then hold=; else printf '#!/bin/sh\nexit 101\n' | as_root install /dev/stdin $hold; fi
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -y --no-install-recommends \
    install "${missing[@]}" >/dev/null || status=$?
  [ -z "$hold" ] || as_root rm $hold
  for package in "${missing[@]}"; do
    case $package in
      openssh-server) as_root systemctl disable ssh &>/dev/null || true ;;
      opensm | prometheus* | slurm*d) as_root systemctl disable "$package" &>/dev/null || true ;;
    esac
  done
  return $status
}

# configure FOLDER [CMAKE_OPTION...]
configure() {
  local generator=()
  [ -e "$1/CMakeCache.txt" ] || generator=(-G Ninja)
  cmake -S . -B "$1" "${generator[@]}" -DCMAKE_UNITY_BUILD=ON --log-level=WARNING "${@:2}" >/dev/null
}

# compile FOLDER [TARGET...]
compile() {
  local targets=("${@:2}")
  cmake --build "$1" --parallel "$(nproc)" --target "${targets[@]:-all}"
}

# build_sanitized FOLDER BUILD_TYPE TARGET...: with clang, which has libFuzzer.
build_sanitized() {
  configure "$1" -DCMAKE_BUILD_TYPE="$2" -DCMAKE_CXX_COMPILER=clang++-19 -DIBWARDEN_TESTS=ON \
    -DIBWARDEN_WERROR=ON -DIBWARDEN_SANITIZE=ON
  compile "$1" "${@:3}"
}
