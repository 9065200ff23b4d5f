#include "ibwarden/mad/adaptive_routing.hpp"

#include "fields.hpp"

// The layout is that of ib_ar_info_t, in ib_types.h of NVIDIA's OpenSM. docs/reference/hardware.md
// says what that source leaves open.
namespace ibwarden::mad {
namespace {

LevelSet level_mask_at(Data data, std::size_t offset) {
  return static_cast<LevelSet>(big_endian(data.subspan(offset, 2)));
}

}  // namespace

bool may_offer_adaptive_routing(const Node& node) {
  return node.is_switch() && node.vendor_id == kMellanoxVendor;
}

Request adaptive_routing_info() { return {.attribute = 0xff20}; }

AdaptiveRouting decode_adaptive_routing(Data data) {
  const bool is_by_sl = (data[0] & 0x10) != 0;
  const bool is_enabled = (data[3] & 0x01) != 0;
  const bool is_hashing = (data[22] & 0x80) != 0;
  AdaptiveRouting routing{.enabled = is_enabled};
  if (is_enabled) routing.levels = is_by_sl ? level_mask_at(data, 8) : kEveryLevel;
  if (is_hashing) routing.hashed = level_mask_at(data, 26);
  return routing;
}

}  // namespace ibwarden::mad
