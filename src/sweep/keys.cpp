#include "ibwarden/sweep/keys.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <functional>
#include <tuple>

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

std::filesystem::path neighbours_beside(const std::string& guid2mkey) {
  return std::filesystem::path(guid2mkey).replace_filename("neighbors");
}

// A file that is missing has a stamp too.
auto stamp_of(const std::filesystem::path& file) {
  std::error_code missing;
  return std::tuple(std::filesystem::last_write_time(file, missing),
                    std::filesystem::file_size(file, missing),
                    std::filesystem::status(file, missing).permissions());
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

  const auto neighbours = neighbours_beside(guid2mkey);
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

KeyRenewal follow_keys(const std::string& guid2mkey, std::optional<std::uint64_t> common,
                       std::function<void(const std::string&)> say) {
  std::error_code ignored;
  if (guid2mkey == "-" || std::filesystem::is_other(guid2mkey, ignored)) return {};
  using Stamps = std::array<decltype(stamp_of({})), 2>;
  return [guid2mkey, common, say = std::move(say),
          seen = std::optional<Stamps>()](Keys& keys) mutable {
    const Stamps stamps = {stamp_of(guid2mkey), stamp_of(neighbours_beside(guid2mkey))};
    if (std::exchange(seen, stamps) == stamps) return false;
    try {
      Keys read = read_keys(guid2mkey);
      read.common = common.value_or(read.common);
      if (read == keys) return false;
      keys = std::move(read);
      return true;
    } catch (const Error& error) {
      say(fmt::format("still using the previous M_Keys: {}", error.what()));
      return false;
    }
  };
}

}  // namespace ibwarden::sweep
