#include <libmnl/libmnl.h>
#include <linux/dcbnl.h>
#include <linux/rtnetlink.h>

#include <cerrno>
#include <cstring>
#include <memory>
#include <system_error>

#include "readers.hpp"

namespace ibwarden::host {
namespace {

int collect_attribute(const nlattr* attribute, void* list) {
  static_cast<std::vector<const nlattr*>*>(list)->push_back(attribute);
  return MNL_CB_OK;
}

std::vector<const nlattr*> nested_in(const nlattr* nest) {
  std::vector<const nlattr*> attributes;
  mnl_attr_parse_nested(nest, collect_attribute, &attributes);
  return attributes;
}

template <typename Struct>
std::optional<Struct> payload_of(const nlattr* attribute, unsigned type) {
  if (mnl_attr_get_type(attribute) != type || mnl_attr_get_payload_len(attribute) < sizeof(Struct))
    return std::nullopt;
  Struct value;
  std::memcpy(&value, mnl_attr_get_payload(attribute), sizeof value);
  return value;
}

ByPriority<Schedule> schedules_of(const ieee_ets& ets) {
  ByPriority<Schedule> schedules;
  for (unsigned priority = 0; priority < schedules.size(); ++priority) {
    const unsigned queue = ets.prio_tc[priority];
    schedules[priority] = {queue};
    if (queue >= IEEE_8021QAZ_MAX_TCS) continue;
    if (ets.tc_tsa[queue] == IEEE_8021QAZ_TSA_STRICT) {
      schedules[priority].kind = Schedule::Kind::strict;
    } else if (ets.tc_tsa[queue] == IEEE_8021QAZ_TSA_ETS) {
      schedules[priority] = {queue, Schedule::Kind::shared, ets.tc_tx_bw[queue]};
    }
  }
  return schedules;
}

void take_ieee_attribute(const nlattr* attribute, EthernetPort& wire) {
  if (const auto ets = payload_of<ieee_ets>(attribute, DCB_ATTR_IEEE_ETS)) {
    wire.ets = {schedules_of(*ets)};
  } else if (const auto pfc = payload_of<ieee_pfc>(attribute, DCB_ATTR_IEEE_PFC)) {
    wire.pfc = {Priorities{}};
    for (unsigned priority = 0; priority < qos::kEthernetPriorities; ++priority) {
      if ((pfc->pfc_en >> priority & 1U) != 0) wire.pfc.value->insert(priority);
    }
  } else if (mnl_attr_get_type(attribute) == DCB_ATTR_IEEE_APP_TABLE) {
    wire.dscp_map = {DscpMap{}};
    for (const nlattr* entry : nested_in(attribute)) {
      const auto app = payload_of<dcb_app>(entry, DCB_ATTR_IEEE_APP);
      if (!app || app->selector != IEEE_8021QAZ_APP_SEL_DSCP) continue;
      (*wire.dscp_map.value)[app->protocol].insert(app->priority);
    }
  }
}

int take_dcb_answer(const nlmsghdr* answer, void* wire) {
  std::vector<const nlattr*> attributes;
  mnl_attr_parse(answer, sizeof(dcbmsg), collect_attribute, &attributes);
  for (const nlattr* attribute : attributes) {
    if (mnl_attr_get_type(attribute) != DCB_ATTR_IEEE) continue;
    for (const nlattr* inner : nested_in(attribute)) {
      take_ieee_attribute(inner, *static_cast<EthernetPort*>(wire));
    }
  }
  return MNL_CB_STOP;
}

// Returns 0 or an errno. The kernel answers before the request's send returns.
int ask_for_dcb(EthernetPort& wire) {
  constexpr std::size_t kLargestAnswer = 32'768;
  const auto close = [](mnl_socket* open) { mnl_socket_close(open); };
  const std::unique_ptr<mnl_socket, decltype(close)> socket(
      mnl_socket_open2(NETLINK_ROUTE, SOCK_CLOEXEC | SOCK_NONBLOCK), close);
  if (!socket || mnl_socket_bind(socket.get(), 0, MNL_SOCKET_AUTOPID) != 0) return errno;
  std::vector<char> buffer(kLargestAnswer);
  nlmsghdr* request = mnl_nlmsg_put_header(buffer.data());
  request->nlmsg_type = RTM_GETDCB;
  request->nlmsg_flags = NLM_F_REQUEST;
  static_cast<dcbmsg*>(mnl_nlmsg_put_extra_header(request, sizeof(dcbmsg)))->cmd = DCB_CMD_IEEE_GET;
  mnl_attr_put_strz(request, DCB_ATTR_IFNAME, wire.name.c_str());
  if (mnl_socket_sendto(socket.get(), request, request->nlmsg_len) < 0) return errno;
  const ssize_t size = mnl_socket_recvfrom(socket.get(), buffer.data(), buffer.size());
  if (size < 0 || mnl_cb_run(buffer.data(), size, 0, 0, take_dcb_answer, &wire) < 0) return errno;
  return 0;
}

}  // namespace

void read_dcb(EthernetPort& wire) {
  const int error = ask_for_dcb(wire);
  const auto explain = [&](auto& reading) {
    if (reading.value) return;
    reading.unsupported = error == 0 || error == EOPNOTSUPP;
    reading.why = error == 0            ? "its driver's DCB leaves that out"
                  : error == EOPNOTSUPP ? "its driver has no DCB"
                                        : "netlink: " + std::generic_category().message(error);
  };
  explain(wire.dscp_map);
  explain(wire.pfc);
  explain(wire.ets);
}

}  // namespace ibwarden::host
