#include "ports.hpp"

#include <algorithm>

// The offsets are from the InfiniBand specification, volume 1, sections 14.2.1 and 14.2.5.
namespace ibwarden::lab {
namespace {

constexpr std::size_t kClass = 1, kMethod = 3, kStatus = 5, kHopCount = 7, kAttribute = 16;
constexpr std::size_t kModifier = 20, kData = 64, kPath = 128;
constexpr std::uint8_t kByLid = 0x01, kDirected = 0x81;
constexpr std::uint8_t kGet = 0x01, kSet = 0x02, kResponse = 0x81;
constexpr std::uint8_t kInvalidValue = 0x1c;
constexpr unsigned kNodeInfo = 0x11, kSwitchInfo = 0x12, kGuidInfo = 0x14, kPortInfo = 0x15;
constexpr unsigned kKeyTable = 0x16, kSlToVlTable = 0x17, kArbitrationTable = 0x18;
constexpr unsigned kEntriesInBlock = 32;  // of two bytes, in both kinds of table

struct Bits {
  std::size_t byte;
  std::uint8_t mask;
};

// Offsets in PortInfo.
constexpr std::size_t kHighCapacity = 39, kLowCapacity = 40;
constexpr Bits kOperationalVls = {43, 0xf0};
// NeighborMTU and MasterSMSL, VLHighLimit, VLStallCount, partition enforcement and raw filters,
// SubnetTimeOut, and the error thresholds.
constexpr std::array<Bits, 6> kStored = {
    {{36, 0xff}, {38, 0xff}, {42, 0xe0}, {43, 0x0f}, {51, 0x1f}, {53, 0xff}}};
// The enabled widths, speeds and extended speeds. In a Set, all ones means all that are supported.
constexpr std::array<Bits, 3> kEnabled = {{{29, 0xff}, {35, 0x0f}, {63, 0x1f}}};

std::uint64_t number_at(std::span<const std::uint8_t> bytes, std::size_t at, std::size_t size) {
  std::uint64_t value = 0;
  for (const std::uint8_t byte : bytes.subspan(at, size)) value = value << 8 | byte;
  return value;
}

void put_number(Smp smp, std::size_t at, std::size_t size, std::uint64_t value) {
  for (; size-- > 0; value >>= 8) smp[at + size] = static_cast<std::uint8_t>(value);
}

void store(Overlay& overlay, Bits bits, std::uint8_t byte) {
  overlay.mask.at(bits.byte) |= bits.mask;
  overlay.value.at(bits.byte) = (overlay.value.at(bits.byte) & ~bits.mask) | (byte & bits.mask);
}

void show(const Overlay& overlay, Smp reply) {
  for (std::size_t i = 0; i < overlay.mask.size(); ++i) {
    reply[kData + i] = (reply[kData + i] & ~overlay.mask.at(i)) | overlay.value.at(i);
  }
}

}  // namespace

TwinPorts::TwinPorts(std::span<const PortRecord> records) : records_(records), by_lid_(1U << 16) {
  states_.reserve(records.size());
  for (Place place = 0; place < records.size(); ++place) {
    const PortRecord& port = records[place];
    states_.push_back({.settings = port.settings, .peer = port.peer});
    if (port.number == 0) nodes_.emplace(port.node_guid, place);
    give_lids(place, port.lid, port.lmc);
  }
}

std::optional<TwinPorts::Place> TwinPorts::attachment(std::uint64_t node_guid) const {
  const auto node = nodes_.find(node_guid);
  if (node == nodes_.end()) return std::nullopt;
  return port_of(node->second, records_[node->second].on_switch ? 0 : 1);
}

std::optional<TwinPorts::Place> TwinPorts::port_of(Place sibling, unsigned number) const {
  if (number > records_[sibling].port_count) return std::nullopt;
  return sibling - records_[sibling].number + number;
}

// A switch is asked about a port by its number. Other nodes answer for the one that was reached.
std::optional<TwinPorts::Place> TwinPorts::asked_port(unsigned number) const {
  return target_ && records_[*target_].on_switch ? port_of(*target_, number) : target_;
}

bool TwinPorts::is_set() const { return request_[kMethod] == kSet; }

void TwinPorts::give_lids(Place place, unsigned lid, unsigned lmc) {
  if (lid == 0 || (records_[place].on_switch && records_[place].number != 0)) return;
  for (unsigned i = 0; i < 1U << lmc && lid + i < by_lid_.size(); ++i) by_lid_[lid + i] = place;
}

TwinPorts::State& TwinPorts::state(Place place) {
  State& port = states_[place];
  if (port.erasures != records_[place].erasures) {
    port.erasures = records_[place].erasures;
    port.erased_maps.set();
    port.lanes = {{0, {0, 255}}, {1, {}}, {2, {}}, {3, {}}};  // VL0 alone, at low priority
  }
  return port;
}

void TwinPorts::find_target(Place client, std::uint16_t destination_lid) {
  constexpr std::uint16_t kPermissive = 0xffff;
  target_ = destination_lid == kPermissive ? client : by_lid_[destination_lid];
  if (destination_lid != kPermissive) return;
  for (unsigned hop = 1; hop <= (request_[kHopCount] & 63U); ++hop) {
    last_exit_ = asked_port(request_.at(kPath + hop));
    target_.reset();
    if (last_exit_ && states_[*last_exit_].peer != PortRecord::kNoPeer) {
      target_ = states_[*last_exit_].peer;
    }
  }
}

void TwinPorts::take_request(Place client, std::uint16_t destination_lid, Smp request) {
  std::ranges::copy(request, request_.begin());
  target_ = last_exit_ = std::nullopt;
  const bool is_smp = request[kClass] == kByLid || request[kClass] == kDirected;
  if (!is_smp || (request[kMethod] != kGet && !is_set())) {
    request_ = {};
    return;
  }
  find_target(client, destination_lid);
  if (!is_set() || number_at(request, kAttribute, 2) != kPortInfo) return;
  const auto place = asked_port(request[kModifier + 3]);
  if (!place) return;
  // ibsim would refuse more than its own 8 lanes.
  std::uint8_t& lanes = request[kData + kOperationalVls.byte];
  lanes = (lanes & ~kOperationalVls.mask) | 0x10;
  keep_rate(*place, request);
}

// ibsim trains a link again even when a Set only repeats what the port showed.
void TwinPorts::keep_rate(Place place, Smp request) {
  const Overlay& shown = records_[place].rates;
  State& port = states_[place];
  for (const auto [byte, mask] : kEnabled) {
    const unsigned wanted = request[kData + byte] & mask;
    if (port.retrained || (shown.mask.at(byte) & mask) == 0 || wanted == 0 || wanted == mask) {
      continue;
    }
    if (wanted == (shown.value.at(byte) & mask)) {
      request[kData + byte] &= ~mask;
    } else if (port.peer != PortRecord::kNoPeer) {
      port.retrained = states_[port.peer].retrained = true;
    }
  }
}

void TwinPorts::amend_reply(Smp reply) {
  if (reply[kMethod] != kResponse || reply[kClass] != request_[kClass]) return;
  const auto attribute = number_at(request_, kAttribute, 2);
  if (attribute == kArbitrationTable) arbitration(reply);
  if (attribute == kKeyTable) partition_keys(reply);
  if (reply[kStatus] != 0) return;
  if (attribute == kNodeInfo) node_info(reply);
  if (!target_) return;
  const PortRecord& port = records_[*target_];
  if (attribute == kPortInfo) port_info(reply);
  if (attribute == kSlToVlTable) sl_to_vl(reply);
  if (attribute == kGuidInfo && number_at(request_, kModifier, 4) == 0) {
    put_number(reply, kData, 8, port.guid);
  }
  if (attribute == kSwitchInfo) {
    if (port.partition_capacity != 0) put_number(reply, kData + 14, 2, port.partition_capacity);
    reply[kData + 16] |= 0xc0;  // it can enforce partitions, in and out
  }
}

void TwinPorts::node_info(Smp reply) {
  const auto node = nodes_.find(number_at(reply, kData + 12, 8));
  if (node == nodes_.end()) return;
  const auto place = port_of(node->second, reply[kData + 36]);
  if (!place) return;
  if (last_exit_) states_[*last_exit_].peer = *place;  // ibsim's console can lay new cables
  const PortRecord& port = records_[*place];
  put_number(reply, kData + 20, 8, port.guid);
  if (!port.on_switch && port.partition_capacity != 0) {
    put_number(reply, kData + 28, 2, port.partition_capacity);
  }
}

void TwinPorts::port_info(Smp reply) {
  const unsigned number = request_[kModifier + 3];
  const auto place = number == 0 ? asked_port(0) : port_of(target_.value(), number);
  if (!place) return;
  State& port = states_[*place];
  if (is_set()) {
    for (const Bits bits : kStored) store(port.settings, bits, request_.at(kData + bits.byte));
    const std::uint8_t lanes = request_[kData + kOperationalVls.byte];
    if ((lanes & kOperationalVls.mask) != 0) store(port.settings, kOperationalVls, lanes);
    give_lids(*place, number_at(reply, kData + 16, 2), reply[kData + 34] & 7U);
  }
  show(port.settings, reply);
  if (!port.retrained) show(records_[*place].rates, reply);
}

// ibsim stores the SL-to-VL maps itself, so only an erased map needs amending.
void TwinPorts::sl_to_vl(Smp reply) {
  const auto place = asked_port(request_[kModifier + 3]);
  if (!place) return;
  const unsigned input = records_[*place].on_switch ? request_[kModifier + 2] : 0;
  State& port = state(*place);
  if (is_set()) port.erased_maps.reset(input);
  if (port.erased_maps.test(input)) put_number(reply, kData, 8, 0);
}

void TwinPorts::answer_from(std::map<unsigned, SmpData>& blocks, unsigned block, unsigned entries,
                            Smp reply) const {
  const auto data = reply.subspan<kData, sizeof(SmpData)>();
  if (is_set()) std::copy_n(&request_[kData], data.size(), blocks[block].begin());
  if (const auto stored = blocks.find(block); stored != blocks.end()) {
    std::ranges::copy(stored->second, data.begin());
  }
  std::ranges::fill(data.subspan(std::size_t{2} * std::min(entries, kEntriesInBlock)), 0);
  reply[kStatus] = entries == 0 ? kInvalidValue : 0;
}

void TwinPorts::arbitration(Smp reply) {
  const auto place = asked_port(request_[kModifier + 3]);
  const unsigned block = request_[kModifier + 1] - 1U;  // low, low, high, high
  if (!place || block > 3) return;
  State& port = state(*place);
  const unsigned capacity = port.settings.value.at(block < 2 ? kLowCapacity : kHighCapacity);
  answer_from(port.lanes, block, capacity - std::min(capacity, block % 2 * kEntriesInBlock), reply);
}

void TwinPorts::partition_keys(Smp reply) {
  const auto place = asked_port(request_[kModifier + 1]);
  if (!place) return;
  const PortRecord& port = records_[*place];
  if (port.partition_capacity == 0 || (port.on_switch && port.number == 0)) return;
  const auto block = static_cast<unsigned>(number_at(request_, kModifier + 2, 2));
  const unsigned before = std::min<unsigned>(port.partition_capacity, block * kEntriesInBlock);
  answer_from(states_[*place].keys, block, port.partition_capacity - before, reply);
}

}  // namespace ibwarden::lab
