#pragma once

#include "ibwarden/mad/request.hpp"

namespace ibwarden::mad {

// The kernel owns the upper half of a transaction id.
using TransactionId = std::uint32_t;

Packet encode(const Request& request, TransactionId id);

// Nothing if the packet is too short to have one.
std::optional<TransactionId> transaction_of(const Packet& packet);

// The reply's data points into the packet.
Reply decode(const Request& request, const Packet& packet);

// Where a general service asks for the request to be sent instead, if it does.
std::optional<Address> redirection(const Request& request, const Packet& packet);

}  // namespace ibwarden::mad
