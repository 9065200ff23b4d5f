#include "ibwarden/verify/host.hpp"

#include "ibwarden/fabric/ids.hpp"
#include "ibwarden/os/error.hpp"
#include "ibwarden/os/launcher.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::verify {

Host parse_host(std::string_view text) {
  const Error malformed(fmt::format("'{}' is not HOST, HOST:DEVICE or HOST:DEVICE:PORT", text),
                        "write it like node1:mlx5_0:1, with an IPv6 address in brackets");
  const std::size_t bracket = text.starts_with('[') ? text.find(']') : std::string_view::npos;
  const bool bracketed = bracket != std::string_view::npos;
  const auto fields = text::split(text.substr(bracketed ? bracket + 1 : 0), ':');
  if (fields.size() > 3 || (bracketed && !fields.empty() && !fields[0].empty()))
    throw Error(malformed);
  Host host = {
      std::string(bracketed ? text.substr(1, bracket - 1) : text.substr(0, text.find(':')))};
  os::check_host_name(host.name);
  if (fields.size() > 1) host.device = fields[1];
  if (fields.size() > 2) {
    const auto port = text::parse_unsigned(fields[2]);
    if (!port || *port == 0 || *port > kHighestPortNumber) throw Error(malformed);
    host.port = *port;
  }
  return host;
}

std::string to_string(const Host& host) {
  std::string shown = host.name.find(':') == std::string::npos ? host.name : "[" + host.name + "]";
  if (!host.device.empty() || host.port) shown += ":" + host.device;
  return host.port ? fmt::format("{}:{}", shown, *host.port) : shown;
}

}  // namespace ibwarden::verify
