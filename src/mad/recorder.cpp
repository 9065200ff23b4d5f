#include "ibwarden/mad/recorder.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "fields.hpp"
#include "ibwarden/text/json.hpp"
#include "wire.hpp"

namespace ibwarden::mad {
namespace {

struct RecordedKind {
  ManagementClass management_class;
  std::uint16_t attribute;
  RecordedPart part;
  std::size_t port_at;  // the byte of the MAD that names a port, or 0 if it asks about the node
};

constexpr RecordedPart kAfterVendorKey = {32, 224};
constexpr RecordedPart kSmpData = {IB_SMP_DATA_OFFS, IB_SMP_DATA_SIZE};
constexpr RecordedPart kCounterData = {IB_PC_DATA_OFFS, IB_PC_DATA_SZ};
constexpr std::size_t kEndOfModifier = 23;

// None of these attributes has a key of its own, as PortInfo and SMInfo do.
constexpr std::array kRecordedKinds = std::to_array<RecordedKind>({
    {ManagementClass::mellanox, 0x17, kAfterVendorKey, 0},                // GeneralInfo
    {ManagementClass::mellanox, 0x51, kAfterVendorKey, 37},               // a register
    {ManagementClass::directed_route, 0xff20, kSmpData, 0},               // ARInfo
    {ManagementClass::directed_route, 0xff60, kSmpData, kEndOfModifier},  // CableInfo
    {ManagementClass::directed_route, IB_ATTR_MLNX_EXT_PORT_INFO, kSmpData, kEndOfModifier},
    {ManagementClass::directed_route, IB_ATTR_PORT_INFO_EXT, kSmpData, kEndOfModifier},
    // It says whether there are counters of RS-FEC.
    {ManagementClass::performance, CLASS_PORT_INFO, kCounterData, 0},
    {ManagementClass::performance, IB_GSI_PORT_EXT_SPEEDS_COUNTERS, kCounterData,
     IB_PC_DATA_OFFS + 1},
});

const RecordedKind* recorded_kind(const Packet& request) {
  const auto found = std::ranges::find_if(kRecordedKinds, [&](const RecordedKind& kind) {
    return number(kind.management_class) == field(request.bytes, IB_MAD_MGMTCLASS_F) &&
           kind.attribute == field(request.bytes, IB_MAD_ATTRID_F);
  });
  return found != kRecordedKinds.end() ? &*found : nullptr;
}

// Without the zeros at its end.
std::string hex_of_part(const Packet& packet, RecordedPart part) {
  const std::size_t end = std::clamp(packet.length, part.start, part.start + part.size);
  Data bytes = Data(packet.bytes).subspan(part.start, end - part.start);
  while (!bytes.empty() && bytes.back() == 0) bytes = bytes.first(bytes.size() - 1);
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

std::string route_in(const Packet& request) {
  constexpr std::size_t kFirstHop = 129;
  std::string route = "0";
  for (const unsigned port :
       Data(request.bytes).subspan(kFirstHop, field(request.bytes, IB_DRSMP_HOPCNT_F))) {
    route += fmt::format(",{}", port);
  }
  return route;
}

}  // namespace

RecordedPart recorded_part(const Packet& request) {
  const RecordedKind* kind = recorded_kind(request);
  return kind != nullptr ? kind->part : RecordedPart{};
}

Recorder::Recorder(Transport& inner, os::Output& out) : inner_(inner), out_(out) {
  out_.print("{}\n", to_string(text::Json(text::Json::Object{{"schema", kAnswersSchema}})));
}

void Recorder::send(const Packet& packet, std::chrono::milliseconds timeout) {
  if (recorded_kind(packet) != nullptr) asked_[transaction_of(packet).value()] = packet;
  inner_.send(packet, timeout);
}

std::optional<Packet> Recorder::receive(os::Clock::time_point until) {
  std::optional<Packet> packet = inner_.receive(until);
  const auto id = packet ? transaction_of(*packet) : std::nullopt;
  if (!packet || !id) return packet;
  const auto asked = asked_.extract(*id);
  if (!asked) return packet;
  const bool is_reply = !packet->returned && field(packet->bytes, IB_MAD_RESPONSE_F) != 0;
  // A garbled reply may be of another attribute, which has a key.
  const bool is_its_own = recorded_kind(*packet) == recorded_kind(asked.mapped());
  write(asked.mapped(), is_reply && is_its_own ? &*packet : nullptr);
  return packet;
}

void Recorder::finish() {
  for (const auto& [id, request] : std::exchange(asked_, {})) write(request, nullptr);
}

void Recorder::write(const Packet& request, const Packet* reply) {
  const RecordedKind& kind = *recorded_kind(request);
  const bool is_directed = kind.management_class == ManagementClass::directed_route;
  text::Json::Object line;
  if (is_directed) {
    line.emplace_back("route", route_in(request));
  } else {
    line.emplace_back("lid", number(request.address.lid));
  }
  if (kind.port_at != 0) line.emplace_back("about_port", request.bytes.at(kind.port_at));
  line.emplace_back("class", number(kind.management_class));
  line.emplace_back("attribute", kind.attribute);
  line.emplace_back("modifier", field(request.bytes, IB_MAD_ATTRMOD_F));
  line.emplace_back("request", hex_of_part(request, kind.part));
  if (reply == nullptr) {
    line.emplace_back("status", nullptr);
  } else {
    line.emplace_back("status",
                      field(reply->bytes, is_directed ? IB_DRSMP_STATUS_F : IB_MAD_STATUS_F));
    line.emplace_back("length", reply->length);
    line.emplace_back("reply", hex_of_part(*reply, kind.part));
  }
  out_.print("{}\n", to_string(text::Json(std::move(line))));
}

}  // namespace ibwarden::mad
