#include "addresses.hpp"

#include <boost/crc.hpp>

#include <algorithm>
#include <cctype>

#include "ibwarden/text/strings.hpp"

namespace ibwarden::report {
namespace {

// Also safe in an attribute and in a script's string.
std::string percent_encoded(std::string_view raw) {
  std::string encoded;
  for (const char c : text::printable(raw)) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_plain =
        (byte < 0x80 && std::isalnum(byte) != 0) || c == '-' || c == '.' || c == '_';
    encoded += is_plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

// Notes and names are left out: counters grow, and nodes are renamed.
std::string identity_of(const Place& place) {
  const auto* port = std::get_if<PortPlace>(&place);
  if (port == nullptr) return to_string(std::get<FilePlace>(place));
  return fmt::format("{}/{}", port->guid == Guid{} ? port->node : to_string(port->guid),
                     port->port.value_or(kManagementPort));
}

std::string identity_of(const Finding& finding) {
  if (finding.where.empty()) return text::without_digits(finding.message);
  std::vector<std::string> places;
  places.reserve(finding.where.size());
  for (const Place& place : finding.where) places.push_back(identity_of(place));
  std::ranges::sort(places);
  return text::join(places, "\n");
}

}  // namespace

std::string digest_of(std::string_view text) {
  boost::crc_32_type crc;
  crc.process_bytes(text.data(), text.size());
  return fmt::format("{:08x}", crc.checksum());
}

FindingIds ids_of(std::span<const Finding* const> findings) {
  FindingIds ids;
  std::map<std::string, std::size_t> uses;
  for (const Finding* finding : findings) {
    const std::string id = fmt::format("finding-{}-{}", percent_encoded(finding->rule),
                                       digest_of(identity_of(*finding)));
    ids[finding] = id;
    ++uses[id];
  }
  for (const Finding* finding : findings) {
    std::string& id = ids[finding];
    if (uses[id] == 1) continue;
    id += digest_of(finding->message);
    if (const std::size_t twins = uses[id]++) id += fmt::format("x{}", twins);
  }
  return ids;
}

std::string host_address(std::string_view host) { return "host=" + percent_encoded(host); }

std::string link_to(std::string_view address, std::string_view markup) {
  return fmt::format(R"(<a href="#{}">{}</a>)", address, markup);
}

}  // namespace ibwarden::report
