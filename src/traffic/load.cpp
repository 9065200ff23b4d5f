#include "ibwarden/traffic/load.hpp"

#include "idler.hpp"
#include "sources.hpp"

namespace ibwarden::traffic {
namespace {

template <typename Kind>
auto run_sources(const std::vector<Stream>& streams, const Window& window,
                 const std::stop_token& stop) {
  constexpr bool kStreams = std::same_as<Kind, StreamSource>;
  constexpr std::chrono::microseconds kOrdinaryLateness{300};
  // A pause shows only as an alarm that rings late, so alarms must be frequent.
  const bool times_pauses =
      kStreams && !streams.empty() && streams[0].endpoint->verbs().device.info().software;
  const std::chrono::milliseconds longest_rest(times_pauses ? 2 : 50);
  std::vector<Kind> sources;
  std::vector<Endpoint::Verbs*> ends;
  sources.reserve(streams.size());
  for (const Stream& stream : streams) {
    sources.emplace_back(stream, window);
    ends.push_back(&stream.endpoint->verbs());
  }
  Idler idler(ends, !kStreams);
  while (!sources.empty() && !stop.stop_requested()) {
    const Instant now = os::Clock::now();
    if (now >= window.ends() && (now >= window.ends() + kLongestDrain ||
                                 std::ranges::none_of(sources, &Kind::is_draining))) {
      break;
    }
    bool busy = false;
    Instant until =
        now < window.start ? std::min(window.start, now + longest_rest) : now + longest_rest;
    for (Kind& source : sources) {
      if (now >= window.start) busy |= source.step();
      until = std::min(until, source.next_due(now));
    }
    if (busy) continue;
    idler.rest(until);
    if constexpr (kStreams) {
      const Instant woken = times_pauses ? os::Clock::now() : Instant::min();
      if (woken < until + kOrdinaryLateness) continue;
      for (Kind& source : sources) source.overslept(woken, woken - std::max(until, now));
    }
  }
  std::vector<decltype(sources.front().finish())> results;
  results.reserve(sources.size());
  for (Kind& source : sources) results.push_back(source.finish());
  return results;
}

}  // namespace

std::vector<StreamResult> run_streams(const std::vector<Stream>& streams, const Window& window,
                                      const std::stop_token& stop) {
  return run_sources<StreamSource>(streams, window, stop);
}

std::vector<ProbeResult> run_probes(const std::vector<Stream>& probes, const Window& window,
                                    const std::stop_token& stop) {
  return run_sources<ProbeSource>(probes, window, stop);
}

}  // namespace ibwarden::traffic
