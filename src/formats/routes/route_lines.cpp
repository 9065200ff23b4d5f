#include "routes/route_lines.hpp"

#include "dumps/cursor.hpp"

namespace ibwarden::formats::route_lines {
namespace {

constexpr std::size_t kGuidLength = 18;  // with "0x"

// The length is checked, so that a GUID that has lost digits is not mistaken for another GUID.
std::optional<Guid> guid_after(Cursor cursor, std::string_view label) {
  if (!cursor.until(label)) return std::nullopt;
  const std::size_t before = cursor.skip_blanks().size();
  const auto value = cursor.hex();
  if (!value || before - cursor.rest().size() != kGuidLength) return std::nullopt;
  return Guid{*value};
}

// "0x0001 005 : (Switch portguid 0x...", "0x0001 005 # Switch portguid 0x...", "0x0001 005",
// "0x0001 : 005  : 02   : yes" or "0x0001 : UNREACHABLE".
Line parse_entry(Cursor cursor) {
  const auto lid = cursor.hex(kHighestUnicastLid);
  if (!lid) return Torn{};
  const bool is_fdbs = cursor.take(":");
  if (is_fdbs && cursor.take("UNREACHABLE")) return Entry{static_cast<Lid>(*lid), kNoRoute};
  const auto port = cursor.decimal(number(kNoRoute));
  if (!port) return Torn{};
  // Nothing ends an fdbs table, so only the colon shows that the port has all of its digits.
  const bool whole = cursor.take(":") || (!is_fdbs && (cursor.take("#") || cursor.at_end()));
  if (!whole) return Torn{};
  return Entry{static_cast<Lid>(*lid), static_cast<PortNumber>(*port),
               guid_after(cursor, "portguid").value_or(Guid{})};
}

// "0x0-0x91] of switch Lid 2 guid 0x... (name):", where OpenSM writes "0-145]".
Line parse_heading(Cursor cursor) {
  const bool is_hex = cursor.skip_blanks().starts_with("0x");
  const auto bound = [&] { return is_hex ? cursor.hex(UINT16_MAX) : cursor.decimal(UINT16_MAX); };
  const auto first = bound();
  const auto last = cursor.take("-") ? bound() : std::nullopt;
  const auto node = guid_after(cursor, "guid");
  if (!first || !last || !node) return Torn{};
  return Heading{is_hex ? Dialect::diags : Dialect::lfts, *node, static_cast<unsigned>(*first),
                 std::min(static_cast<unsigned>(*last), kHighestUnicastLid)};
}

Line parse_other(Cursor cursor) {
  if (Cursor rest = cursor; rest.until("Unicast") && rest.take("lids") && rest.take("[")) {
    return parse_heading(rest);
  }
  if (Cursor rest = cursor; rest.until("dump_ucast_routes:")) {
    const auto node = guid_after(rest, "Switch");
    return node ? Line(Heading{Dialect::fdbs, *node}) : Torn{};
  }
  const auto count = cursor.decimal(UINT32_MAX);
  const bool valid = cursor.take("valid");
  if (count && cursor.take("lids") && cursor.take("dumped")) return Ending{*count, valid};
  return Other{};
}

}  // namespace

Line parse(std::string_view line) {
  Cursor cursor(line);
  while (cursor.take(">") || cursor.take("\xef\xbb\xbf")) {
  }
  // Standard error is not buffered, so its messages may start in the middle of a line.
  if (Cursor rest = cursor; rest.until("SubnGet(") && rest.until(") failed")) {
    const auto guid = rest.until("Node GUID") ? rest.hex() : std::nullopt;
    return Failure{guid ? std::optional(Guid{*guid}) : std::nullopt};
  }
  return cursor.rest().starts_with("0x") ? parse_entry(cursor) : parse_other(cursor);
}

}  // namespace ibwarden::formats::route_lines
