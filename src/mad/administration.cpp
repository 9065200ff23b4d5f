#include "ibwarden/mad/administration.hpp"

#include <infiniband/umad_sa.h>
#include <infiniband/umad_types.h>

#include <algorithm>
#include <cstring>

namespace ibwarden::mad {
namespace {

// Where a field of a PathRecord is, and its bits of the component mask. libibmad has accessors for
// only some of them; the layout is that of ib_path_rec_t in OpenSM's ib_types.h.
struct PathField {
  std::size_t offset;
  std::size_t bytes;
  std::uint64_t components;
};

constexpr std::size_t kPathRecordSize = 64;
constexpr PathField kPathServiceId{0, 8, 0x3};
constexpr PathField kPathDlid{40, 2, 1U << 4};
constexpr PathField kPathSlid{42, 2, 1U << 5};
constexpr PathField kPathPkey{50, 2, 1U << 13};
constexpr PathField kPathQosClass{52, 2, 1U << 14};  // its last four bits are the SL
// Each of these bytes starts with two bits of a selector.
constexpr std::size_t kPathMtu = 54;
constexpr std::size_t kPathRate = 55;
constexpr std::size_t kPathLifetime = 56;

void select_by(Request& request, const PathField& where, std::uint64_t value) {
  for (std::size_t i = where.bytes; i-- > 0; value >>= 8) {
    request.data.at(where.offset + i) = static_cast<std::uint8_t>(value);
  }
  request.component_mask |= where.components;
}

}  // namespace

Request path_record(Lid source, Lid destination, const PathQuery& query) {
  Request request{.management_class = ManagementClass::subnet_administration,
                  .attribute = UMAD_SA_ATTR_PATH_REC,
                  .data = std::vector<std::uint8_t>(kPathRecordSize),
                  .reply_size = kPathRecordSize};
  select_by(request, kPathSlid, number(source));
  select_by(request, kPathDlid, number(destination));
  if (query.service_id) select_by(request, kPathServiceId, *query.service_id);
  if (query.pkey) select_by(request, kPathPkey, *query.pkey);
  if (query.qos_class) select_by(request, kPathQosClass, std::uint64_t{*query.qos_class} << 4);
  return request;
}

PathAnswer decode_path_record(const PathQuery& query, Data data) {
  const auto code_at = [&](std::size_t offset) -> std::uint8_t { return data[offset] & 0x3f; };
  const auto pkey =
      static_cast<std::uint16_t>(data[kPathPkey.offset] << 8 | data[kPathPkey.offset + 1]);
  return {query, static_cast<ServiceLevel>(data[kPathQosClass.offset + 1] & 0x0f),
          PathTerms{pkey, code_at(kPathMtu), code_at(kPathRate), code_at(kPathLifetime)}};
}

Request administrator_capabilities() {
  return {.management_class = ManagementClass::subnet_administration,
          .attribute = UMAD_ATTR_CLASS_PORT_INFO,
          .reply_size = sizeof(umad_class_port_info)};
}

bool decode_supports_qos(Data data) {
  umad_class_port_info info{};
  std::memcpy(&info, data.data(), std::min(data.size(), sizeof info));
  return (umad_class_cap_mask2(&info) & UMAD_SA_CAP_MASK2_IS_QOS_SUP) != 0;
}

bool is_no_record(const Reply& reply) {
  return reply.outcome == Reply::Outcome::refused && reply.status == UMAD_SA_STATUS_NO_RECORDS << 8;
}

}  // namespace ibwarden::mad
