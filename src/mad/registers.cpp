#include "ibwarden/mad/registers.hpp"

#include <array>
#include <cmath>

#include "fields.hpp"

namespace ibwarden::mad {
namespace {

// The MAD is that of mstflint's mib_send_gmp_access_reg_mad(): a key, which is left at 0, a word
// that selects the block, also 0, and the register's first 220 bytes. All that is read is in those.
constexpr std::uint16_t kAccessRegister = 0x51;
constexpr std::size_t kRegisterStart = 12;
// The registers are those of its register_access_table.adb. Both have two words before their page.
constexpr std::uint32_t kPpcnt = 0x5008;
constexpr std::uint32_t kPddr = 0x5031;
constexpr std::size_t kPageStart = kRegisterStart + 8;
constexpr std::size_t kLongestPage = 0x84;
constexpr std::uint8_t kPhysicalStatistics = 0x16;
constexpr std::uint8_t kByInfinibandNumber = 1 << 6;  // pnat

// A page's big-endian words. As in the source, a field has a word's offset, a lowest bit and a
// size.
struct PageWords {
  Data data;

  std::uint32_t bits(std::size_t offset, unsigned lowest, unsigned size) const {
    const std::uint64_t word = big_endian(data.subspan(kPageStart + offset, 4));
    return word >> lowest & ((std::uint64_t{1} << size) - 1);
  }
  std::uint64_t count(std::size_t offset) const {
    return std::uint64_t{bits(offset, 0, 32)} << 32 | bits(offset + 4, 0, 32);
  }
  // 15e-255 stands for no errors. A device that does not give the rate leaves the word at 0.
  std::optional<double> rate(std::size_t offset) const {
    const unsigned coefficient = bits(offset, 0, 4);
    const unsigned magnitude = bits(offset, 8, 8);
    if (coefficient == 0 && magnitude == 0) return std::nullopt;
    if (magnitude == UINT8_MAX) return 0.0;
    return std::min(coefficient / std::pow(10.0, magnitude), 1.0);
  }
  // A module without a sensor gives 0.
  std::optional<double> celsius(std::size_t offset) const {
    const auto value = static_cast<std::int16_t>(bits(offset, 16, 16));
    return value == 0 ? std::nullopt : std::optional(value / 256.0);
  }
};

void decode_bit_errors(PageWords page, LinkHealth& health) {
  constexpr std::size_t kLanes = 8;
  health.rates = {page.rate(0x60), page.rate(0x64), page.rate(0x68)};
  BitCounts counts{.milliseconds = page.count(0x00),
                   .received = page.count(0x08),
                   .errors = {.effective = page.count(0x7c), .symbol = page.count(0x10)}};
  for (std::size_t lane = 0; lane < kLanes; ++lane)
    counts.errors.raw += page.count(0x20 + 8 * lane);
  if (counts.received != 0) health.counts = counts;
}

Medium medium_of_module(PageWords page) {
  constexpr unsigned kFirstCopper = 0x0a;
  switch (page.bits(0x04, 28, 4)) {
    case 1: break;  // an active cable
    case 2: return Medium::optical;
    case 3: return Medium::copper;
    default: return Medium::unknown;
  }
  // SFF-8636 has its technology in the upper half of the byte, and CMIS has the same codes in the
  // whole byte.
  const unsigned technology = page.bits(0x00, 24, 8);
  switch (page.bits(0x04, 8, 8)) {
    case 0:  // QSFP28 and QSFP+
    case 1: return technology >> 4 < kFirstCopper ? Medium::optical : Medium::copper;
    case 6:  // QSFP-DD, QSFP with CMIS, and OSFP
    case 7:
    case 8: {
      const bool is_tunable_laser = technology == 0x10 || technology == 0x11;
      return technology < kFirstCopper || is_tunable_laser ? Medium::optical : Medium::copper;
    }
    default: return Medium::unknown;
  }
}

void decode_module_page(PageWords page, LinkHealth& health) {
  health.medium = medium_of_module(page);
  health.celsius = page.celsius(0x4c);
  if (const auto alarm = page.celsius(0x80); health.celsius && alarm > 0) {
    health.alarm_celsius = alarm;
  }
}

void decode_last_drop(PageWords page, LinkHealth& health) {
  const unsigned blame = page.bits(0x00, 0, 4);
  const LastDrop drop{
      .reason = static_cast<std::uint8_t>(page.bits(0x04, 0, 8)),
      .far_reason = static_cast<std::uint8_t>(page.bits(0x08, 0, 8)),
      .blame = blame <= number(Blame::far_end) ? static_cast<Blame>(blame) : Blame::unknown};
  if (drop.reason != 0 || drop.far_reason != 0) health.last_drop = drop;
}

}  // namespace

Request register_query(RegisterPage page, NodeType of, PortNumber port) {
  constexpr std::array<std::uint8_t, 4> kPddrPages = {0, 0, 3, 6};
  const bool is_ppcnt = page == RegisterPage::bit_errors;
  // A switch's local ports are in another order than its InfiniBand ports. An adapter's ports are
  // in the same order, and are queried as Linux's mlx5 driver queries them.
  const std::uint8_t numbering = of == NodeType::switch_ ? kByInfinibandNumber : 0;
  std::vector<std::uint8_t> data(kPageStart);
  data[kRegisterStart + 1] = number(port);
  data[kRegisterStart + 2] = numbering;
  if (is_ppcnt) data[kRegisterStart + 3] = kPhysicalStatistics;
  data[kRegisterStart + 7] = kPddrPages.at(number(page));
  return {.management_class = ManagementClass::mellanox,
          .attribute = kAccessRegister,
          .modifier = is_ppcnt ? kPpcnt : kPddr,
          .data = std::move(data),
          .reply_size = kPageStart + kLongestPage};
}

void decode_register(RegisterPage page, Data data, LinkHealth& health) {
  const PageWords words{data};
  switch (page) {
    case RegisterPage::bit_errors: return decode_bit_errors(words, health);
    case RegisterPage::operation: health.fec_mode = words.bits(0x1c, 16, 16); return;
    case RegisterPage::module: return decode_module_page(words, health);
    case RegisterPage::last_drop: return decode_last_drop(words, health);
  }
}

}  // namespace ibwarden::mad
