#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "ibwarden/mad/request.hpp"

namespace ibwarden::mad {

struct Pacing {
  // The window is limited because every request crosses the local switch, and VL15 has no flow
  // control.
  static constexpr unsigned kWidestWindow = 64;
  // How many requests may be outstanding at one node.
  static constexpr unsigned kNodeWindow = 2;

  unsigned window = kWidestWindow;
  std::chrono::milliseconds timeout{1000};  // the longest wait for one reply
  // With 5% lost each way, eight tries leave one request in 10^8 unanswered.
  unsigned retries = 7;
};

struct Progress {
  std::size_t finished = 0;
  std::size_t submitted = 0;  // so far: it grows as the fabric is found
};

// Moves requests, and knows nothing of topology. Each node has a queue, and the queues take turns.
// Every request's handler is called exactly once, from run(), and may submit more.
class Scheduler {
 public:
  enum class QueueId : std::uint32_t {};
  using Handler = std::function<void(const Reply&)>;

  // Requests that are made only when their turn comes, so that a long list costs no memory.
  struct Batch {
    std::size_t count = 0;
    std::function<Request(std::size_t)> make;
    std::function<void(std::size_t, const Reply&)> handle;
  };

  Scheduler(Transport& transport, Pacing pacing);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler();

  QueueId add_queue();
  void submit(QueueId queue, Request request, Handler handler);
  void submit(QueueId queue, Batch batch);
  // For a node that is not yet known, and so has no queue. It goes ahead of everything else.
  void submit_probe(Request request, Handler handler);

  // Calls `action` once a reply to what is sent now would be overdue, unless run() has ended.
  void when_overdue(std::function<void()> action);

  // For requests that are hard work for a device. Until this is called again with 0, at most
  // `per_second` requests are sent in a second, each node gets one request at a time, and each
  // request gets the whole timeout.
  void limit_rate(unsigned per_second);

  // Returns when nothing is left. Throws os::Interrupted.
  void run(const std::function<void(Progress)>& on_progress = {});

 private:
  struct Queue;
  struct Flight;
  using Flights = std::list<Flight>;
  using Timers = std::multimap<os::Clock::time_point, std::function<void()>>;

  bool is_limited() const { return least_gap_ != os::Clock::duration::zero(); }
  bool can_send(const Queue& queue) const;
  bool must_wait_to_send();
  void list_if_ready(Queue& queue);
  void fill_window();
  void start_next(Queue& queue);
  void send(Flight& flight);
  void receive(const Packet& packet);
  void fire_timers();
  void on_overdue(Flight& flight);
  void leave_window(Flight& flight);
  void retry_or_fail(Flight& flight);
  void finish(Flight& flight, const Reply& reply);
  void adapt(const Flight& flight);
  void set_timer(Flight& flight, os::Clock::duration delay, void (Scheduler::*action)(Flight&));
  Flight& add_flight(Queue* queue, Request request, Handler handler);
  unsigned tries_for(const Flight& flight) const;
  os::Clock::duration patience() const;

  Transport& transport_;
  Pacing pacing_;
  std::vector<std::unique_ptr<Queue>> queues_;
  std::deque<Queue*> ready_;
  Flights flights_;
  std::list<Flight*> to_send_;
  std::unordered_map<std::uint32_t, Flight*> by_transaction_;
  Timers timers_;
  std::uint32_t last_transaction_ = 0;
  std::uint32_t backed_off_at_ = 0;
  double window_;
  unsigned in_window_ = 0;
  os::Clock::duration slowest_reply_{};
  os::Clock::duration least_gap_{};
  os::Clock::time_point next_send_{};
  bool is_waiting_to_send_ = false;
  Progress progress_;
};

}  // namespace ibwarden::mad
