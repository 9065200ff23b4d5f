#include "wire.hpp"

#include <algorithm>

#include "fields.hpp"

namespace ibwarden::mad {
namespace {

constexpr std::size_t kCommonHeaderSize = 16;  // up to the end of the transaction id
constexpr std::size_t kInitialPathOffset = 128;

bool is_directed(const Request& request) {
  return request.management_class == ManagementClass::directed_route;
}

bool is_administration(const Request& request) {
  return request.management_class == ManagementClass::subnet_administration;
}

std::size_t data_offset(const Request& request) {
  if (request.management_class == ManagementClass::mellanox) return IB_VENDOR_RANGE1_DATA_OFFS;
  return is_administration(request) ? IB_SA_DATA_OFFS : IB_SMP_DATA_OFFS;
}

std::uint16_t status_of(const Request& request, const Packet& packet) {
  return field<std::uint16_t>(packet.bytes,
                              is_directed(request) ? IB_DRSMP_STATUS_F : IB_MAD_STATUS_F);
}

}  // namespace

Packet encode(const Request& request, TransactionId id) {
  Packet packet{.address = request.address};
  std::uint8_t* mad = packet.bytes.data();
  mad_set_field(mad, 0, IB_MAD_BASEVER_F, 1);
  mad_set_field(mad, 0, IB_MAD_MGMTCLASS_F, number(request.management_class));
  mad_set_field(mad, 0, IB_MAD_CLASSVER_F, is_administration(request) ? 2 : 1);
  mad_set_field(mad, 0, IB_MAD_METHOD_F, IB_MAD_METHOD_GET);
  mad_set_field64(mad, 0, IB_MAD_TRID_F, id);
  mad_set_field(mad, 0, IB_MAD_ATTRID_F, request.attribute);
  mad_set_field(mad, 0, IB_MAD_ATTRMOD_F, request.modifier);
  std::ranges::copy(request.data, mad + data_offset(request));
  if (is_administration(request)) mad_set_field64(mad, 0, IB_SA_COMPMASK_F, request.component_mask);
  if (is_directed(request)) {
    mad_set_field(mad, 0, IB_DRSMP_HOPCNT_F, request.route.ports().size());
    mad_set_field64(mad, 0, IB_MAD_MKEY_F, request.m_key);
    mad_set_field(mad, 0, IB_DRSMP_DRSLID_F, number(kPermissiveLid));
    mad_set_field(mad, 0, IB_DRSMP_DRDLID_F, number(kPermissiveLid));
    // The path's first byte is unused.
    std::ranges::transform(request.route.ports(), mad + kInitialPathOffset + 1, number<PortNumber>);
  }
  return packet;
}

std::optional<TransactionId> transaction_of(const Packet& packet) {
  if (packet.length < kCommonHeaderSize) return std::nullopt;
  return field64<TransactionId>(packet.bytes, IB_MAD_TRID_F);
}

Reply decode(const Request& request, const Packet& packet) {
  using Outcome = Reply::Outcome;
  if (packet.returned || field(packet.bytes, IB_MAD_RESPONSE_F) == 0) return {Outcome::silent};
  const std::uint16_t status = status_of(request, packet);
  // A redirection holds ClassPortInfo, whatever was asked for.
  if (field(packet.bytes, IB_MAD_MGMTCLASS_F) != number(request.management_class) ||
      (field(packet.bytes, IB_MAD_ATTRID_F) != request.attribute &&
       status != IB_MAD_STS_REDIRECT)) {
    return {Outcome::garbled};
  }
  if ((status & IB_MAD_STS_BUSY) != 0) return {Outcome::busy};
  if (status != 0) return {Outcome::refused, status};
  if (packet.length < data_offset(request) + request.reply_size) return {Outcome::garbled};
  return {Outcome::answered, 0, Data(packet.bytes).subspan(data_offset(request))};
}

std::optional<Address> redirection(const Request& request, const Packet& packet) {
  if (is_directed(request) || packet.returned ||
      status_of(request, packet) != IB_MAD_STS_REDIRECT) {
    return std::nullopt;
  }
  const Data info = Data(packet.bytes).subspan(data_offset(request));
  const Address address{field<Lid>(info, IB_CPI_REDIRECT_LID_F), field(info, IB_CPI_REDIRECT_QP_F),
                        field(info, IB_CPI_REDIRECT_QKEY_F),
                        field<ServiceLevel>(info, IB_CPI_REDIRECT_SL_F)};
  // LID 0 redirects by GID, which only the SA could resolve.
  return address.lid == Lid{} ? std::nullopt : std::optional(address);
}

}  // namespace ibwarden::mad
