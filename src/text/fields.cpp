#include "ibwarden/text/fields.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ibwarden/text/units.hpp"

namespace ibwarden::text {
namespace {

template <typename Number>
std::string bounds_in_words(Number least, Number most) {
  if (least == most) return fmt::format("{}", most);
  if (most == std::numeric_limits<Number>::max()) return fmt::format("at least {}", least);
  if (least == 0) return fmt::format("at most {}", most);
  return fmt::format("from {} to {}", least, most);
}

}  // namespace

void reject(const Json& found, std::string_view wanted) {
  throw Error(fmt::format("expected {}, but found {:.40}", wanted, to_string(found)), "");
}

MemberError::MemberError(std::string_view name, const Error& inner)
    : MemberError(path_through(name, inner), innermost_of(inner)) {}

MemberError::MemberError(const std::string& path, const Problem& innermost)
    : Error(innermost.where, fmt::format("in \"{}\": {}", path, innermost.cause), innermost.remedy),
      path_(path),
      innermost_(innermost) {}

std::string MemberError::path_through(std::string_view name, const Error& inner) {
  const auto* deeper = dynamic_cast<const MemberError*>(&inner);
  return deeper != nullptr ? fmt::format("{}.{}", name, deeper->path_) : std::string(name);
}

const Problem& MemberError::innermost_of(const Error& inner) {
  const auto* deeper = dynamic_cast<const MemberError*>(&inner);
  return deeper != nullptr ? deeper->innermost_ : inner.problems().front();
}

std::uint64_t Range::within(const Json& json, std::uint64_t largest_of_type) const {
  const std::uint64_t most = std::min(most_, largest_of_type);
  const std::uint64_t value = json.as_unsigned();
  if (value < least_ || value > most) reject(json, bounds_in_words(least_, most));
  return value;
}

void Amount::read(const Json& json, double& value) const {
  value = json.as_double();
  const bool within_bounds = value >= least && value <= most;
  if (!within_bounds) reject(json, bounds_in_words(least, most));
}

Json Hex::spelled(std::uint64_t value) { return fmt::format("0x{:016x}", value); }

std::uint64_t Hex::parsed(const Json& json) {
  const auto value = parse_hex(json.as_string());
  if (!value) reject(json, "a hexadecimal number");
  return *value;
}

std::size_t Names::place_of(const Json& json) const {
  const auto found = std::ranges::find(names_, json.as_string());
  if (found == names_.end()) reject(json, fmt::format("a name such as \"{}\"", names_.back()));
  return found - names_.begin();
}

const Json::Array& counted_items(const Json& json, std::size_t least, std::size_t most) {
  const Json::Array& items = json.as_array();
  if (items.size() >= least && items.size() <= most) return items;
  throw Error(
      fmt::format("expected {} items, but found {}", bounds_in_words(least, most), items.size()),
      "");
}

void Fields::derived(std::string_view name, Json value) {
  if (!reading()) target_->emplace_back(name, std::move(value));
}

void Fields::constant(std::string_view name, std::string_view text) {
  if (!reading()) return derived(name, text);
  const Json& found = source_->at(name);
  if (found.as_string() == text) return;
  throw Error(fmt::format("its {} is {:.40}, not {}", name, to_string(found), text), "");
}

void Fields::check(bool condition, std::string_view cause) const {
  if (reading() && !condition) throw Error(std::string(cause), "");
}

}  // namespace ibwarden::text
