#include "ibwarden/mad/request.hpp"

#include <infiniband/mad.h>

namespace ibwarden::mad {

std::optional<DirectedRoute> DirectedRoute::then(PortNumber port) const {
  if (hops_ == kMostHops) return std::nullopt;
  DirectedRoute longer = *this;
  longer.ports_[longer.hops_++] = port;
  return longer;
}

std::string to_string(const DirectedRoute& route) {
  std::string path = "0";
  for (const PortNumber port : route.ports()) path += fmt::format(",{}", port);
  return path;
}

Request Request::by_route(const DirectedRoute& path, std::uint64_t key) && {
  route = path;
  m_key = key;
  return std::move(*this);
}

Request Request::by_lid(Lid lid, ServiceLevel sl) && {
  address = {lid, 1, IB_DEFAULT_QP1_QKEY, sl};
  return std::move(*this);
}

bool Reply::unsupported() const {
  const unsigned code = status & IB_MAD_STS_INV_ATTR_VALUE;
  return outcome == Outcome::refused &&
         (code == IB_MAD_STS_METHOD_NOT_SUPPORTED || code == IB_MAD_STS_METHOD_ATTR_NOT_SUPPORTED);
}

bool Reply::redirects() const {
  return outcome == Outcome::refused && status == IB_MAD_STS_REDIRECT;
}

std::string Reply::failure() const {
  if (redirects())
    return "it redirects the request to a GID, or more than once, and ibwarden does not follow "
           "such a redirection";
  switch (outcome) {
    case Outcome::busy: return "it stayed busy";
    case Outcome::garbled: return "its replies were truncated or garbled";
    case Outcome::refused:
      return unsupported() ? "not supported" : fmt::format("refused with status {:#06x}", status);
    default: return "no reply";
  }
}

}  // namespace ibwarden::mad
