#include "ibwarden/mad/multicast.hpp"

#include <arpa/inet.h>
#include <infiniband/umad_sa.h>
#include <infiniband/umad_sa_mcm.h>

#include <algorithm>

#include "fields.hpp"
#include "ibwarden/fabric/path_record.hpp"

namespace ibwarden::mad {
namespace {

Request group_query(std::uint64_t components) {
  return {.management_class = ManagementClass::subnet_administration,
          .attribute = UMAD_SA_ATTR_MCMEMBER_REC,
          .data = std::vector<std::uint8_t>(sizeof(umad_sa_mcmember_record)),
          .reply_size = IB_SA_MCM_RECSZ,
          .component_mask = components};
}

}  // namespace

std::string spelled(const Mgid& mgid) {
  std::array<char, INET6_ADDRSTRLEN> shown{};
  return inet_ntop(AF_INET6, mgid.data(), shown.data(), shown.size());
}

// The signatures are those of RFC 4391.
bool is_ipoib(const Mgid& mgid) { return (mgid[2] == 0x40 || mgid[2] == 0x60) && mgid[3] == 0x1b; }

bool is_ipoib_broadcast(const Mgid& mgid) {
  return is_ipoib(mgid) && mgid[2] == 0x40 &&
         std::all_of(mgid.end() - 4, mgid.end(), [](std::uint8_t byte) { return byte == 0xff; });
}

Mgid ipoib_broadcast_of(std::uint16_t pkey) {
  Mgid mgid = {0xff,
               0x12,
               0x40,
               0x1b,
               static_cast<std::uint8_t>(pkey >> 8 | 0x80),
               static_cast<std::uint8_t>(pkey)};
  std::fill(mgid.end() - 4, mgid.end(), 0xff);
  return mgid;
}

Request group_with_lid(Lid lid) {
  Request request = group_query(UMAD_SA_MCM_COMP_MASK_MLID);
  mad_set_field(request.data.data(), 0, IB_SA_MCM_MLID_F, number(lid));
  return request;
}

Request group_with_gid(const Mgid& mgid) {
  Request request = group_query(UMAD_SA_MCM_COMP_MASK_MGID);
  std::ranges::copy(mgid, request.data.begin());
  return request;
}

Request membership(const Mgid& mgid, std::uint64_t subnet_prefix, Guid port) {
  Request request = group_with_gid(mgid);
  request.component_mask |= UMAD_SA_MCM_COMP_MASK_PORT_GID;
  std::uint8_t* gid = request.data.data() + offsetof(umad_sa_mcmember_record, portgid);
  mad_set_field64(gid, 0, IB_GID_PREFIX_F, subnet_prefix);
  mad_set_field64(gid, 0, IB_GID_GUID_F, number(port));
  return request;
}

Group decode_group(Data data) {
  Group group{.lid = field<Lid>(data, IB_SA_MCM_MLID_F),
              .q_key = field(data, IB_SA_MCM_QKEY_F),
              .p_key = field<std::uint16_t>(data, IB_SA_MCM_PKEY_F),
              .mtu = bytes_of_mtu_code(field(data, IB_SA_MCM_MTU_F)),
              .rate = field(data, IB_SA_MCM_RATE_F),
              .sl = field<ServiceLevel>(data, IB_SA_MCM_SL_F)};
  std::ranges::copy(data.first(group.mgid.size()), group.mgid.begin());
  return group;
}

bool is_many_records(const Reply& reply) {
  return reply.outcome == Reply::Outcome::refused && reply.status == UMAD_SA_STATUS_TOO_MANY_RECORDS
                                                                         << 8;
}

unsigned decode_multicast_entries(Data data) {
  const unsigned capacity = std::min(field(data, IB_SW_MCAST_FDB_CAP_F), 0x3fffU);
  // A MulticastFDBTop of 0 sets no limit. The value just below the first multicast LID turns the
  // whole table off.
  const unsigned top = field(data, IB_SW_MCAST_FDB_TOP_F);
  return top + 1 < kFirstMulticastLid ? capacity : std::min(capacity, top + 1 - kFirstMulticastLid);
}

Request multicast_block(unsigned block, unsigned position) {
  return {.attribute = IB_ATTR_MULTICASTFORWTBL, .modifier = position << 28 | block};
}

unsigned decode_port_mask(Data data, unsigned index) {
  const Data mask = data.subspan(std::size_t{2} * index);
  return unsigned{mask[0]} << 8 | mask[1];
}

}  // namespace ibwarden::mad
