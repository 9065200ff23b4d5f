// Preloaded into dcb(8) and ibwarden, this answers their DCB requests about one interface, since no
// emulated adapter has DCB. $FAKE_DCB_INTERFACE names it, and the file $FAKE_DCB_STATE keeps its
// settings. Like mlx5, it holds one priority to a DSCP, and refuses to delete what is not there.
#include <dlfcn.h>
#include <libmnl/libmnl.h>
#include <linux/dcbnl.h>
#include <linux/rtnetlink.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

namespace {

struct State {
  ieee_ets ets{.ets_cap = 8};
  ieee_pfc pfc{.pfc_cap = 8};
  std::array<dcb_app, 64> apps{};  // by DSCP; unused if the selector is 0
  std::uint8_t dcbx = DCB_CAP_DCBX_VER_IEEE;
};

struct Request {
  unsigned command = 0;
  State state;
  bool is_ours = false;
  std::uint8_t error = 0;
};

alignas(nlmsghdr) std::array<char, 4096> answer;
std::size_t answer_size = 0;

int change_app(const nlattr* attribute, void* data) {
  auto& request = *static_cast<Request*>(data);
  const auto& app = *static_cast<const dcb_app*>(mnl_attr_get_payload(attribute));
  dcb_app& held = request.state.apps.at(app.protocol);
  if (request.command == DCB_CMD_IEEE_SET) {
    held = app;
  } else if (held.selector != 0 && held.priority == app.priority) {
    held = {};
  } else {
    request.error = ENOENT;
  }
  return MNL_CB_OK;
}

int change_ieee(const nlattr* attribute, void* data) {
  State& state = static_cast<Request*>(data)->state;
  const void* payload = mnl_attr_get_payload(attribute);
  const unsigned type = mnl_attr_get_type(attribute);
  if (type == DCB_ATTR_IEEE_ETS) std::memcpy(&state.ets, payload, sizeof state.ets);
  if (type == DCB_ATTR_IEEE_PFC) std::memcpy(&state.pfc, payload, sizeof state.pfc);
  if (type == DCB_ATTR_IEEE_APP_TABLE) mnl_attr_parse_nested(attribute, change_app, data);
  return MNL_CB_OK;
}

int take_attribute(const nlattr* attribute, void* data) {
  auto& request = *static_cast<Request*>(data);
  const unsigned type = mnl_attr_get_type(attribute);
  if (type == DCB_ATTR_IFNAME) {
    request.is_ours = std::strcmp(mnl_attr_get_str(attribute), getenv("FAKE_DCB_INTERFACE")) == 0;
  }
  if (type == DCB_ATTR_IEEE) mnl_attr_parse_nested(attribute, change_ieee, data);
  if (type == DCB_ATTR_DCBX) request.state.dcbx = mnl_attr_get_u8(attribute);
  return MNL_CB_OK;
}

void put_settings(nlmsghdr* reply, const State& state) {
  nlattr* ieee = mnl_attr_nest_start(reply, DCB_ATTR_IEEE);
  mnl_attr_put(reply, DCB_ATTR_IEEE_ETS, sizeof state.ets, &state.ets);
  mnl_attr_put(reply, DCB_ATTR_IEEE_PFC, sizeof state.pfc, &state.pfc);
  nlattr* table = mnl_attr_nest_start(reply, DCB_ATTR_IEEE_APP_TABLE);
  for (const dcb_app& app : state.apps) {
    if (app.selector != 0) mnl_attr_put(reply, DCB_ATTR_IEEE_APP, sizeof app, &app);
  }
  mnl_attr_nest_end(reply, table);
  mnl_attr_nest_end(reply, ieee);
  mnl_attr_put_u8(reply, DCB_ATTR_DCBX, state.dcbx);
}

void prepare_answer(const nlmsghdr* header, const Request& request) {
  nlmsghdr* reply = mnl_nlmsg_put_header(answer.data());
  reply->nlmsg_type = header->nlmsg_type;
  reply->nlmsg_seq = header->nlmsg_seq;
  static_cast<dcbmsg*>(mnl_nlmsg_put_extra_header(reply, sizeof(dcbmsg)))->cmd = request.command;
  switch (request.command) {
    case DCB_CMD_IEEE_GET: put_settings(reply, request.state); break;
    case DCB_CMD_SDCBX: mnl_attr_put_u8(reply, DCB_ATTR_DCBX, 0); break;
    default: mnl_attr_put_u8(reply, DCB_ATTR_IEEE, request.error);
  }
  answer_size = reply->nlmsg_len;
  if ((header->nlmsg_flags & NLM_F_ACK) == 0) return;
  nlmsghdr* acknowledgement = mnl_nlmsg_put_header(answer.data() + answer_size);
  acknowledgement->nlmsg_type = NLMSG_ERROR;
  mnl_nlmsg_put_extra_header(acknowledgement, sizeof(nlmsgerr));
  answer_size += acknowledgement->nlmsg_len;
}

bool serve(const nlmsghdr* header) {
  if (header->nlmsg_type != RTM_GETDCB && header->nlmsg_type != RTM_SETDCB) return false;
  Request request{static_cast<const dcbmsg*>(mnl_nlmsg_get_payload(header))->cmd};
  if (FILE* file = std::fopen(getenv("FAKE_DCB_STATE"), "r")) {
    if (std::fread(&request.state, sizeof(State), 1, file) != 1) std::abort();
    std::fclose(file);
  }
  mnl_attr_parse(header, sizeof(dcbmsg), take_attribute, &request);
  if (!request.is_ours) return false;
  FILE* file = std::fopen(getenv("FAKE_DCB_STATE"), "w");
  std::fwrite(&request.state, sizeof(State), 1, file);
  std::fclose(file);
  prepare_answer(header, request);
  return true;
}

bool is_netlink(const void* address) {
  return address != nullptr && static_cast<const sockaddr*>(address)->sa_family == AF_NETLINK;
}

template <typename Function>
Function* next(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

// libmnl, which dcb(8) uses, sends with this call.
ssize_t sendto(int fd, const void* buf, size_t n, int flags, const sockaddr* addr,
               socklen_t addr_len) {
  if (is_netlink(addr) && serve(static_cast<const nlmsghdr*>(buf))) return static_cast<ssize_t>(n);
  return next<decltype(sendto)>("sendto")(fd, buf, n, flags, addr, addr_len);
}

// libnl, which ibwarden uses, sends with this one.
ssize_t sendmsg(int fd, const msghdr* message, int flags) {
  if (is_netlink(message->msg_name) && serve(static_cast<nlmsghdr*>(message->msg_iov->iov_base))) {
    return static_cast<ssize_t>(message->msg_iov->iov_len);
  }
  return next<decltype(sendmsg)>("sendmsg")(fd, message, flags);
}

ssize_t recvmsg(int fd, msghdr* message, int flags) {
  if (answer_size == 0) return next<decltype(recvmsg)>("recvmsg")(fd, message, flags);
  *static_cast<sockaddr_nl*>(message->msg_name) = {.nl_family = AF_NETLINK};
  std::memcpy(message->msg_iov->iov_base, answer.data(),
              std::min(answer_size, message->msg_iov->iov_len));
  const bool only_peeks = (flags & MSG_PEEK) != 0;
  return static_cast<ssize_t>(only_peeks ? answer_size : std::exchange(answer_size, 0));
}
