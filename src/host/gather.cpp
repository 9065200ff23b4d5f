#include "gather.hpp"

#include <list>

#include "ibwarden/os/input.hpp"
#include "ibwarden/os/line_channel.hpp"
#include "ibwarden/os/signals.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::host {
namespace {

constexpr std::size_t kHostsAtOnce = 64;
constexpr std::size_t kLongestReport = 16 * os::kMiB;

class Call {
 public:
  Call(const ClusterRequest& request, std::size_t index)
      : index_(index),
        timeout_(request.timeout),
        process_(request.launcher, request.hosts[index], request.command(request.hosts[index])),
        channel_(process_.output(), process_.input(), kLongestReport) {
    if (!request.input.empty()) channel_.send(request.input, deadline_);
    process_.close_input();
  }

  std::size_t index() const { return index_; }
  int descriptor() const { return channel_.input(); }

  // Nothing while the host may still answer.
  std::optional<Answer> poll() {
    process_.errors();
    while (output_.size() <= kLongestReport) {
      const auto line = channel_.receive();
      if (!line) break;
      // A login script may print before the report does.
      if (!output_.empty() || *line == "{") output_ += *line + "\n";
    }
    if (!channel_.ended() && output_.size() <= kLongestReport && os::Clock::now() < deadline_) {
      return std::nullopt;
    }
    const auto status = process_.finish(std::chrono::seconds(channel_.ended() ? 2 : 0));
    if (!status) return Answer{output_, "no answer in " + text::format_duration(timeout_)};
    const std::string_view errors = text::trim(process_.errors());
    return Answer{output_, errors.empty() ? fmt::format("exit status {}, and no report", *status)
                                          : std::string(errors.substr(errors.rfind('\n') + 1))};
  }

 private:
  std::size_t index_;
  std::chrono::nanoseconds timeout_;
  os::Clock::time_point deadline_ = os::Clock::now() + timeout_;
  os::RemoteProcess process_;
  os::LineChannel channel_;
  std::string output_;
};

}  // namespace

void gather(const ClusterRequest& request, const std::function<void(std::size_t, Answer)>& take) {
  std::list<Call> calls;
  for (std::size_t next = 0; next < request.hosts.size() || !calls.empty();) {
    while (next < request.hosts.size() && calls.size() < kHostsAtOnce) {
      calls.emplace_back(request, next++);
    }
    std::vector<int> descriptors;
    for (const Call& call : calls) descriptors.push_back(call.descriptor());
    os::wait_for_input(descriptors, std::chrono::milliseconds(50));
    os::throw_if_interrupted();
    calls.remove_if([&](Call& call) {
      auto answer = call.poll();
      if (answer) take(call.index(), std::move(*answer));
      return answer.has_value();
    });
  }
}

}  // namespace ibwarden::host
