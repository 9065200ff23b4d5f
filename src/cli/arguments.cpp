#include "arguments.hpp"

#include <fmt/format.h>

#include "ibwarden/text/units.hpp"

namespace ibwarden::cli {

void Arguments::set(std::string_view key, std::vector<std::string> given,
                    std::string_view default_value) {
  entries_[std::string(key)] = {std::move(given), std::string(default_value)};
}

const Arguments::Entry& Arguments::entry(std::string_view key) const {
  const auto found = entries_.find(key);
  if (found == entries_.end()) throw std::logic_error(fmt::format("{} was not declared", key));
  return found->second;
}

const std::vector<std::string>& Arguments::all(std::string_view key) const {
  return entry(key).given;
}

std::optional<std::string> Arguments::text(std::string_view key) const {
  const Entry& found = entry(key);
  if (!found.given.empty()) return found.given.back();
  return found.default_value.empty() ? std::nullopt : std::optional(found.default_value);
}

std::optional<std::uint64_t> Arguments::number(std::string_view key, std::uint64_t least,
                                               std::uint64_t most) const {
  const auto given = text(key);
  if (!given) return std::nullopt;
  const auto parsed = text::parse_unsigned(*given);
  if (parsed && *parsed >= least && *parsed <= most) return parsed;
  throw invalid(key, fmt::format("a whole number from {} to {}", least, most));
}

std::optional<std::chrono::nanoseconds> Arguments::duration(std::string_view key) const {
  const auto given = text(key);
  if (!given) return std::nullopt;
  if (const auto parsed = text::parse_duration(*given)) return parsed;
  throw invalid(key, "a time with its unit, such as 500ms or 10s");
}

std::optional<std::chrono::nanoseconds> Arguments::duration(std::string_view key,
                                                            text::TimeRange allowed) const {
  const auto time = duration(key);
  if (time && !allowed.contains(*time)) throw invalid(key, to_string(allowed));
  return time;
}

Error Arguments::invalid(std::string_view key, std::string_view wanted) const {
  return {fmt::format("{} cannot be '{}'", key, text(key).value_or("")),
          fmt::format("give {}", wanted)};
}

}  // namespace ibwarden::cli
