#pragma once

#include "ibwarden/perf/peers.hpp"
#include "ibwarden/traffic/codec.hpp"

// What a client and a server say after their greeting. link.hpp has the order.
namespace ibwarden::perf {

struct Introduction {
  Side side;
};

struct ConnectRequest {
  traffic::FlowSpec flow;
  traffic::Address address;
};

struct ConnectAnswer {
  traffic::Address address;
  std::uint16_t rdma_cm_port = 0;
};

// A Trial is the request to run. Its flow is not sent, so its reader must have filled that in.

struct StopAnswer {
  std::uint64_t received = 0;
  traffic::Throughput sent;
};

struct ShowRequest {
  Result result;
};

void declare(text::Fields& fields, Introduction& introduction);
void declare(text::Fields& fields, ConnectRequest& request);
void declare(text::Fields& fields, ConnectAnswer& answer);
void declare(text::Fields& fields, Trial& trial);
void declare(text::Fields& fields, StopAnswer& answer);
void declare(text::Fields& fields, ShowRequest& request);

// These are in saved results too.
void declare(text::Fields& fields, Side& side);
void declare(text::Fields& fields, Result& result);

struct TestForm {
  text::Json write(Test test) const { return to_string(test); }
  void read(const text::Json& json, Test& test) const;
};

}  // namespace ibwarden::perf
