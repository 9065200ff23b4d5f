#include "ibwarden/sweep/keys.hpp"

#include <algorithm>
#include <filesystem>
#include <functional>

#include "ibwarden/os/input.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::sweep {
namespace {

constexpr std::size_t kLargestCacheFile = 64 * os::kMiB;

// OpenSM's cache files have two words to a line. An error never quotes them: they may be keys.
void read_pairs(const std::string& path, std::string_view form,
                const std::function<bool(std::string_view, std::string_view)>& take) {
  os::TextInput input = os::TextInput::open(path, kLargestCacheFile);
  while (const auto raw = input.next_line()) {
    const std::string_view line = text::trim(*raw);
    if (line.empty() || line.starts_with('#')) continue;
    const std::size_t blank = std::min(line.find_first_of(" \t"), line.size());
    if (!take(line.substr(0, blank), text::trim(line.substr(blank)))) {
      throw Error(input.place(), fmt::format("the line is not of the form '{}'", form),
                  "give the file as OpenSM wrote it, usually in /var/cache/opensm");
    }
  }
}

std::optional<std::pair<Guid, PortNumber>> parse_guid_and_port(std::string_view word) {
  const auto parts = text::split(word, ':');
  const auto guid = text::parse_hex(parts.front());
  const auto port = text::parse_unsigned(parts.back());
  if (parts.size() != 2 || !guid || !port || *port > kHighestPortNumber) return std::nullopt;
  return std::pair(Guid{*guid}, static_cast<PortNumber>(*port));
}

std::uint64_t commonest_key(const std::map<Guid, std::uint64_t>& by_port) {
  std::map<std::uint64_t, std::size_t> uses;
  for (const auto& [port, key] : by_port) ++uses[key];
  return std::ranges::max_element(uses, {}, [](const auto& use) { return use.second; })->first;
}

}  // namespace

std::uint64_t Keys::of(Guid port) const {
  const auto found = by_port.find(port);
  return found == by_port.end() ? common : found->second;
}

std::uint64_t Keys::beyond(Guid port, PortNumber number) const {
  const auto found = neighbours.find({port, number});
  return found == neighbours.end() ? common : of(found->second);
}

Keys read_keys(const std::string& guid2mkey) {
  Keys keys;
  read_pairs(guid2mkey, "0xPORTGUID 0xKEY", [&](std::string_view first, std::string_view second) {
    const auto guid = text::parse_hex(first);
    const auto key = text::parse_hex(second);
    if (guid && key) keys.by_port[Guid{*guid}] = *key;
    return guid && key;
  });
  if (keys.by_port.empty()) {
    throw Error(FilePlace{guid2mkey}, "holds no keys", "copy it from the master subnet manager");
  }
  keys.common = commonest_key(keys.by_port);

  const auto neighbours = std::filesystem::path(guid2mkey).replace_filename("neighbors");
  std::error_code ignored;
  if (!std::filesystem::exists(neighbours, ignored)) return keys;
  read_pairs(neighbours, "0xGUID:PORT 0xGUID:PORT", [&](std::string_view a, std::string_view b) {
    const auto near_end = parse_guid_and_port(a);
    const auto far_end = parse_guid_and_port(b);
    if (near_end && far_end) keys.neighbours[*near_end] = far_end->first;
    return near_end && far_end;
  });
  return keys;
}

}  // namespace ibwarden::sweep
