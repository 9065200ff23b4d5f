// join-group
//
// Joins the local port to IPoIB's broadcast group of the default partition, as a host's driver
// would. ibsim's hosts have none. It refuses to run on anything but ibsim.

#include <infiniband/mad.h>
#include <infiniband/umad.h>
#include <infiniband/umad_sa_mcm.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string_view>

namespace {

int fail(const char* message) {
  std::fprintf(stderr, "join-group: %s\n", message);
  return 2;
}

}  // namespace

int main() {
  umad_ca_t device{};
  umad_port_t local{};
  if (umad_get_ca(nullptr, &device) < 0 || std::string_view(device.ca_type) != "simulator" ||
      umad_get_port(nullptr, 0, &local) < 0) {
    return fail("this is not a simulated subnet");
  }
  constexpr std::array<std::uint8_t, 16> kBroadcast = {
      0xff, 0x12, 0x40, 0x1b, 0xff, 0xff, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 0xff, 0xff};
  umad_sa_mcmember_record record{};
  std::ranges::copy(kBroadcast, record.mgid);
  std::memcpy(record.portgid, &local.gid_prefix, sizeof local.gid_prefix);
  std::memcpy(record.portgid + sizeof local.gid_prefix, &local.port_guid, sizeof local.port_guid);
  record.scope_state = UMAD_SA_MCM_JOIN_STATE_FULL_MEMBER;
  std::array<std::uint8_t, IB_MAD_SIZE> data{};
  std::memcpy(data.data(), &record, sizeof record);

  int management_class = IB_SA_CLASS;
  ibmad_port* port = mad_rpc_open_port(nullptr, 0, &management_class, 1);
  ib_portid_t manager{.lid = static_cast<int>(local.sm_lid)};
  ib_sa_call_t call{.attrid = IB_SA_ATTR_MCRECORD,
                    .mask = UMAD_SA_MCM_COMP_MASK_MGID | UMAD_SA_MCM_COMP_MASK_PORT_GID |
                            UMAD_SA_MCM_COMP_MASK_JOIN_STATE,
                    .method = IB_MAD_METHOD_SET};
  if (port == nullptr || sa_rpc_call(port, data.data(), &manager, &call, 10'000) == nullptr) {
    return fail("the SA did not accept the join");
  }
  mad_rpc_close_port(port);
  return 0;
}
