#include "messages.hpp"

namespace ibwarden::perf {

void declare(text::Fields& fields, Introduction& introduction) {
  fields.required("side", introduction.side);
}

void declare(text::Fields& fields, ConnectRequest& request) {
  fields.constant("do", "connect");
  fields.required("flow", request.flow);
  fields.required("address", request.address);
}

void declare(text::Fields& fields, ConnectAnswer& answer) {
  fields.required("address", answer.address);
  fields.required("rdma_cm_port", answer.rdma_cm_port);
}

void declare(text::Fields& fields, Trial& trial) {
  constexpr std::uint64_t kMost = std::uint64_t{1} << 48;
  traffic::Extent& extent = trial.extent;
  fields.constant("do", "run");
  fields.required("test", trial.test, TestForm{});
  fields.required("bytes", extent.size, text::Range{1, trial.flow.size});
  fields.required("messages", extent.messages, text::Range{1, kMost});
  fields.required("duration_ns", extent.duration, text::Range{0, kMost * 16});
  fields.required("pace", extent.messages_per_second, text::Amount{0, 1e12});
  fields.required("both_ways", trial.both_ways);
  fields.check(extent.messages_per_second == 0 || extent.messages_per_second >= 1e-3,
               "the client's test has a rate limit that is too low");
  fields.check(trial.test.operation == trial.flow.operation,
               "the client's test does not fit its flow");
}

void declare(text::Fields& fields, StopAnswer& answer) {
  fields.required("received", answer.received);
  fields.required("sent", answer.sent.messages);
  fields.required("elapsed_ns", answer.sent.elapsed);
  fields.required("peak", answer.sent.peak_messages_per_second);
}

void declare(text::Fields& fields, ShowRequest& request) {
  fields.constant("do", "show");
  fields.required("result", request.result);
}

}  // namespace ibwarden::perf
