#include <linux/dcbnl.h>
#include <linux/rtnetlink.h>
#include <netlink/attr.h>
#include <netlink/msg.h>
#include <netlink/netlink.h>

#include <cstring>
#include <memory>
#include <utility>

#include "readers.hpp"

namespace ibwarden::host {
namespace {

std::vector<const nlattr*> nested_in(const nlattr* nest) {
  std::vector<const nlattr*> attributes;
  nlattr* attribute = nullptr;
  int left = 0;
  nla_for_each_nested(attribute, nest, left) attributes.push_back(attribute);
  return attributes;
}

template <typename Struct>
std::optional<Struct> payload_of(const nlattr* attribute, int type) {
  if (nla_type(attribute) != type || std::cmp_less(nla_len(attribute), sizeof(Struct))) return {};
  Struct value;
  std::memcpy(&value, nla_data(attribute), sizeof value);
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
  } else if (nla_type(attribute) == DCB_ATTR_IEEE_APP_TABLE) {
    wire.dscp_map = {DscpMap{}};
    for (const nlattr* entry : nested_in(attribute)) {
      const auto app = payload_of<dcb_app>(entry, DCB_ATTR_IEEE_APP);
      if (!app || app->selector != IEEE_8021QAZ_APP_SEL_DSCP) continue;
      (*wire.dscp_map.value)[app->protocol].insert(app->priority);
    }
  }
}

int take_dcb_answer(nl_msg* answer, void* wire) {
  if (const nlattr* ieee = nlmsg_find_attr(nlmsg_hdr(answer), sizeof(dcbmsg), DCB_ATTR_IEEE)) {
    for (const nlattr* attribute : nested_in(ieee)) {
      take_ieee_attribute(attribute, *static_cast<EthernetPort*>(wire));
    }
  }
  return NL_STOP;
}

// Returns 0 or libnl's error, which is negative. The kernel answers before the send returns, so
// nothing is waited for.
int ask_for_dcb(EthernetPort& wire) {
  constexpr std::size_t kLargestAnswer = 32'768;
  const std::unique_ptr<nl_sock, void (*)(nl_sock*)> socket(nl_socket_alloc(), nl_socket_free);
  const std::unique_ptr<nl_msg, void (*)(nl_msg*)> request(nlmsg_alloc_simple(RTM_GETDCB, 0),
                                                           nlmsg_free);
  if (!socket || !request) return -NLE_NOMEM;
  if (const int error = nl_connect(socket.get(), NETLINK_ROUTE)) return error;
  nl_socket_set_nonblocking(socket.get());
  nl_socket_set_msg_buf_size(socket.get(), kLargestAnswer);
  nl_socket_disable_auto_ack(socket.get());
  nl_socket_modify_cb(socket.get(), NL_CB_VALID, NL_CB_CUSTOM, take_dcb_answer, &wire);
  dcbmsg header{.cmd = DCB_CMD_IEEE_GET};
  nlmsg_append(request.get(), &header, sizeof header, NLMSG_ALIGNTO);
  nla_put_string(request.get(), DCB_ATTR_IFNAME, wire.name.c_str());
  if (const int sent = nl_send_auto(socket.get(), request.get()); sent < 0) return sent;
  return nl_recvmsgs_default(socket.get());
}

std::string why_dcb_is_unread(int error) {
  if (error == 0) return "its driver's DCB leaves that out";
  if (error == -NLE_OPNOTSUPP) return "its driver has no DCB";
  return std::string("netlink: ") + nl_geterror(error);
}

}  // namespace

void read_dcb(EthernetPort& wire) {
  const int error = ask_for_dcb(wire);
  const auto explain = [&](auto& reading) {
    if (reading.value) return;
    reading.unsupported = error == 0 || error == -NLE_OPNOTSUPP;
    reading.why = why_dcb_is_unread(error);
  };
  explain(wire.dscp_map);
  explain(wire.pfc);
  explain(wire.ets);
}

}  // namespace ibwarden::host
