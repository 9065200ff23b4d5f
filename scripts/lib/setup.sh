# shellcheck shell=bash
# What the scripts share. Sourcing it enters the top of the checkout.

cd "$(dirname "${BASH_SOURCE[0]}")/../.." || exit
PATH=$PATH:/usr/sbin:/sbin

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Prints debian, ubuntu, dnf or unknown.
system_family() (
  # shellcheck source=/dev/null
  . "${IBWARDEN_OS_RELEASE:-/etc/os-release}"
  case " ${ID:-} ${ID_LIKE:-} " in
    *' ubuntu '*) echo ubuntu ;;
    *' debian '*) echo debian ;;
    *' rhel '* | *' fedora '*) echo dnf ;;
    *) echo unknown ;;
  esac
)

# packages_for COLUMN JOB...: the names in that column of scripts/packages.txt.
packages_for() {
  awk -v column="$1" -v jobs=" ${*:2} " '
    /^\[/ { wanted = index(jobs, " " substr($1, 2, length($1) - 2) " ") }
    /^[a-z0-9]/ && wanted && $column != "-" && !seen[$column]++ { print $column }' \
    scripts/packages.txt
}

# install_packages JOB...: with apt it installs what those jobs lack, and elsewhere it names that.
install_packages() {
  case $(system_family) in
    debian) install_with_apt < <(packages_for 1 "$@") ;;
    ubuntu) install_with_apt < <(packages_for 2 "$@") ;;
    dnf) stop_unless_installed_with_dnf < <(packages_for 3 "$@") ;;
    *) echo "This system is not known. If a step fails, install its packages for these of Debian:" \
      "$(packages_for 1 "$@" | xargs)" >&2 ;;
  esac
}

# Installing is left to the user, who may first have to choose repositories.
stop_unless_installed_with_dnf() {
  local package missing=() steps=()
  while read -r package; do
    rpm -q --whatprovides "$package" >/dev/null || missing+=("$package")
  done
  [ ${#missing[@]} = 0 ] || steps+=("sudo dnf install ${missing[*]}")
  [ -d build/node_modules/d3-zoom ] || steps+=("npm install --prefix build d3-zoom@1")
  [ ${#steps[@]} != 0 ] || return 0
  {
    echo "Some packages are missing. Run this in $PWD, and then start again:"
    printf '  %s\n' "${steps[@]}"
    echo "On RHEL and Rocky, enable EPEL and CRB first, or install the RPM: see docs/install.md."
  } >&2
  exit 2
}

install_with_apt() {
  local package missing=()
  while read -r package; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
      missing+=("$package")
  done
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
