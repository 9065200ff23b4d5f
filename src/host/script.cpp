#include <fmt/ranges.h>

#include "ibwarden/text/strings.hpp"
#include "texts.hpp"

namespace ibwarden::host {
namespace {

constexpr std::string_view kScriptHead = R"sh(#!/bin/sh
# Sets this host's RoCE ports as a policy asks. Written by 'ibwarden host emit'.
#
#   ibwarden-roce.sh [DEVICE...]
#
# It changes only what differs, and reads each change back. What a device does not support is named
# and passed over. Exit status 1 means that something else could not be set.
set -u
PATH=$PATH:/usr/sbin:/sbin

)sh";

// dcb's exit status is not trusted after a change: mlx5 removes a DSCP's old entry by itself, so
// 'dcb app replace' can fail at removing it again when all is well.
constexpr std::string_view kScriptBody = R"sh(
status=0
say() { printf '%s\n' "$*"; }
fail() { say "failed: $*" >&2; status=1; }
holds() { [ "$(cat "$1" 2>/dev/null)" = "$2" ]; }

# put FILE VALUE
put() {
  holds "$1" "$2" && return
  if say "$2" >"$1" && holds "$1" "$2"; then say "set $1 to $2"; else fail "$1 to $2"; fi
}

set_rdma_cm() {
  folder=/sys/kernel/config/rdma_cm
  [ -d $folder ] || modprobe rdma_cm 2>/dev/null
  [ -d $folder ] || mount -t configfs configfs /sys/kernel/config
  mkdir -p "$folder/$1" || { fail "$1: RDMA-CM's defaults need rdma_cm and configfs"; return; }
  put "$folder/$1/ports/$2/default_roce_mode" 'RoCE v2'
  put "$folder/$1/ports/$2/default_roce_tos" "$default_tos"
}

set_mtu() {
  if [ -z "$mtu" ] || holds "/sys/class/net/$1/mtu" "$mtu"; then return; fi
  if ip link set dev "$1" mtu "$mtu"; then say "set $1's MTU to $mtu"; else fail "$1's MTU"; fi
}

# shows INTERFACE OBJECT ATTRIBUTE 'KEY:VALUE...': whether each key has that value and no other.
shows() {
  shown=$(dcb -N "$2" show dev "$1" "$3" 2>/dev/null) || return
  for pair in $4; do
    found=
    for entry in $shown; do
      [ "${entry%%:*}" != "${pair%%:*}" ] || found=$found$entry
    done
    [ "$found" = "$pair" ] || return
  done
}

# matches INTERFACE OBJECT
matches() {
  case $2 in
    app) shows "$1" app dscp-prio "$dscp_prio" ;;
    pfc) shows "$1" pfc prio-pfc "$prio_pfc" ;;
    ets) shows "$1" ets prio-tc "$prio_tc" && shows "$1" ets tc-tsa "$tc_tsa" &&
      shows "$1" ets tc-bw "$tc_bw" ;;
  esac
}

# change INTERFACE WHAT OBJECT VERB WORDS
change() {
  matches "$1" "$3" && return
  if ! dcb "$3" show dev "$1" >/dev/null 2>&1; then
    say "$1 does not support $2"
    return
  fi
  # While the firmware runs DCBX, it puts the switch's settings in place of the host's.
  case $(dcb dcbx show dev "$1" 2>/dev/null) in
    *host*) ;;
    *) dcb dcbx set dev "$1" host ieee 2>/dev/null ;;
  esac
  # shellcheck disable=SC2086 # WORDS are this script's own keywords and numbers
  said=$(dcb "$3" "$4" dev "$1" $5 2>&1)
  if matches "$1" "$3"; then say "set $1's $2"; else fail "$1's $2: $said"; fi
}

set_dcb() {
  command -v dcb >/dev/null || { fail "$1: dcb is missing; install iproute2"; return; }
  # An adapter trusts DSCP for as long as its table has a DSCP entry.
  change "$1" 'DSCP trust and map' app replace "dscp-prio $dscp_prio"
  change "$1" 'ETS shares' ets set \
    "prio-tc $prio_tc tc-tsa all:strict $tc_tsa tc-bw all:0 $tc_bw"
  change "$1" PFC pfc set "prio-pfc $prio_pfc"
}

# NVIDIA's own driver has ECN in sysfs. The kernel's mlx5 has only the DSCP, in debugfs.
set_ecn() {
  ecn=/sys/class/net/$1/ecn
  dscp_file=$ecn/roce_np/cnp_dscp
  if [ -d "$ecn/roce_np" ]; then
    for priority in $ecn_priorities; do
      put "$ecn/roce_np/enable/$priority" 1
      put "$ecn/roce_rp/enable/$priority" 1
    done
    [ -z "$cnp_dscp" ] || put "$ecn/roce_np/cnp_802p_prio" "$cnp_priority"
  else
    [ -z "$ecn_priorities" ] || say "$1 does not support turning ECN on from the host"
    address=$(readlink "/sys/class/net/$1/device")
    dscp_file=/sys/kernel/debug/mlx5/${address##*/}/cc_params/np_cnp_dscp
  fi
  [ -n "$cnp_dscp" ] || return
  if [ -e "$dscp_file" ]; then
    put "$dscp_file" "$cnp_dscp"
  else
    say "$1 does not support setting the DSCP of congestion notifications"
  fi
}

# DCB and ECN belong to the physical ports below a VLAN or a bond, and a VLAN's MTU cannot exceed
# its parent's, so this works upwards.
set_interface() {
  case $seen in *"/$1/"*) return ;; esac
  seen=$seen/$1/
  for lower in "/sys/class/net/$1"/lower_*; do
    if [ -e "$lower" ]; then
      set_interface "${lower##*/lower_}"
    elif [ -e "/sys/class/net/$1/device/physfn" ]; then
      say "$1 does not support DCB or ECN: set them on its physical function"
    else
      set_dcb "$1"
      set_ecn "$1"
    fi
  done
  set_mtu "$1"
}

set_device() {
  device=/sys/class/infiniband/$1
  [ -d "$device" ] || { fail "there is no RDMA device $1"; return; }
  holds "$device/node_type" '4: RNIC' && return # iWARP
  for port in "$device"/ports/*; do
    holds "$port/link_layer" Ethernet || continue
    ports=$((ports + 1))
    set_rdma_cm "$1" "${port##*/}"
    interfaces=$(cat "$device/parent" "$port"/gid_attrs/ndevs/* 2>/dev/null)
    [ -n "$interfaces" ] || fail "$1 port ${port##*/} has no interface; bring it up first"
    while IFS= read -r interface; do
      [ -z "$interface" ] || set_interface "$interface"
    done <<END
$interfaces
END
  done
}

[ "$(id -u)" = 0 ] || { say 'failed: this needs root' >&2; exit 1; }
[ $# -gt 0 ] || set -- /sys/class/infiniband/*
seen=
ports=0
for name; do
  [ "$name" = '/sys/class/infiniband/*' ] || set_device "${name##*/}"
done
[ $ports -gt 0 ] || fail 'there is no RoCE port to set'
exit $status
)sh";

std::string number_or_blank(std::optional<unsigned> value) {
  return value ? std::to_string(*value) : "";
}

}  // namespace

std::string script_text(const RocePlan& plan, const std::vector<std::string>& devices) {
  std::string script(kScriptHead);
  const auto define = [&](std::string_view name, const std::string& value) {
    script += fmt::format("{}={}\n", name, text::shell_quoted(value));
  };
  define("default_tos", std::to_string(plan.default_tos));
  define("mtu", number_or_blank(plan.mtu));
  define("dscp_prio", plan.dscp_prio());
  define("prio_pfc", plan.prio_pfc());
  define("prio_tc", plan.prio_tc());
  define("tc_tsa", plan.tc_tsa());
  define("tc_bw", plan.tc_bw());
  define("ecn_priorities",
         fmt::format("{}", fmt::join(plan.priorities_with(&PlannedQueue::ecn), " ")));
  define("cnp_dscp", number_or_blank(plan.cnp_dscp));
  define("cnp_priority", number_or_blank(plan.cnp_priority));
  if (!devices.empty()) {
    script += "# shellcheck disable=SC1003,SC1112,SC2016,SC2088 # names are data\n";
    script += "[ $# -gt 0 ] || set --";
    for (const std::string& device : devices) script += " " + text::shell_quoted(device);
    script += "\n";
  }
  return script.append(kScriptBody);
}

}  // namespace ibwarden::host
