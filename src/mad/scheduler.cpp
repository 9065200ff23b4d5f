#include "ibwarden/mad/scheduler.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "ibwarden/os/signals.hpp"
#include "wire.hpp"

namespace ibwarden::mad {
namespace {

using namespace std::chrono_literals;

// A reply is overdue after this, or after four times the slowest so far.
constexpr os::Clock::duration kLeastPatience = 100ms;
constexpr os::Clock::duration kPauseWhenBusy = 10ms;
constexpr double kNarrowestWindow = 16;
// A node that lost a request gets one at a time until it has answered this many.
constexpr unsigned kProbation = 8;
// A node that has let a request fail gets fewer tries, and after several in a row it is not asked
// for that attribute again. Otherwise each port of a dead switch would cost seconds.
constexpr unsigned kTriesWhenSilent = 3;
constexpr unsigned kFailuresToGiveUp = 3;

// Shared by all schedulers, so that a late reply to one is never taken by the next.
TransactionId next_transaction() {
  static std::atomic<TransactionId> last{0};
  return ++last;
}

}  // namespace

struct Scheduler::Queue {
  std::list<std::shared_ptr<Batch>> batches;
  std::size_t next_in_batch = 0;
  unsigned in_flight = 0;
  unsigned probation = 0;
  unsigned failures_in_a_row = 0;
  std::uint16_t failed_attribute = 0;
  bool listed = false;
};

// One request, through all of its tries. A late reply to an earlier try still answers it.
struct Scheduler::Flight {
  Queue* queue;
  Request request;
  Handler handler;
  Flights::iterator self;
  std::vector<TransactionId> tries;
  os::Clock::time_point first_sent;
  os::Clock::time_point last_sent;
  std::optional<Timers::iterator> timer;
  std::optional<std::list<Flight*>::iterator> waiting;
  Reply::Outcome failure = Reply::Outcome::silent;
  bool in_window = false;
  bool redirected = false;
};

Scheduler::Scheduler(Transport& transport, Pacing pacing)
    : transport_(transport), pacing_(pacing), window_(pacing.window) {}

Scheduler::~Scheduler() = default;

Scheduler::QueueId Scheduler::add_queue() {
  queues_.push_back(std::make_unique<Queue>());
  return static_cast<QueueId>(queues_.size() - 1);
}

void Scheduler::submit(QueueId queue, Request request, Handler handler) {
  submit(queue,
         {1, [request = std::move(request)](std::size_t) { return request; },
          [handler = std::move(handler)](std::size_t, const Reply& reply) { handler(reply); }});
}

void Scheduler::submit(QueueId queue, Batch batch) {
  if (batch.count == 0) return;
  progress_.submitted += batch.count;
  Queue& chosen = *queues_.at(number(queue));
  chosen.batches.push_back(std::make_shared<Batch>(std::move(batch)));
  list_if_ready(chosen);
}

void Scheduler::submit_probe(Request request, Handler handler) {
  ++progress_.submitted;
  Flight& flight = add_flight(nullptr, std::move(request), std::move(handler));
  flight.waiting = to_send_.insert(to_send_.end(), &flight);
}

void Scheduler::when_overdue(std::function<void()> action) {
  timers_.emplace(transport_.now() + patience(), std::move(action));
}

void Scheduler::limit_rate(unsigned per_second) {
  least_gap_ = per_second == 0 ? 0s : os::Clock::duration(1s) / per_second;
}

void Scheduler::run(const std::function<void(Progress)>& on_progress) {
  for (fill_window(); !flights_.empty() || !ready_.empty(); fill_window()) {
    os::throw_if_interrupted();
    // Replies first: if this process was stalled, what looks overdue has probably arrived.
    if (const auto packet = transport_.receive(timers_.begin()->first)) {
      receive(*packet);
    } else {
      fire_timers();
    }
    if (on_progress) on_progress(progress_);
  }
  timers_.clear();
  is_waiting_to_send_ = false;
}

bool Scheduler::can_send(const Queue& queue) const {
  const bool one_at_a_time = queue.probation > 0 || is_limited();
  return !queue.batches.empty() && queue.in_flight < (one_at_a_time ? 1 : Pacing::kNodeWindow);
}

// If this returns true, it has set a timer that ends the wait.
bool Scheduler::must_wait_to_send() {
  if (!is_limited() || transport_.now() >= next_send_) return false;
  if (!std::exchange(is_waiting_to_send_, true)) {
    timers_.emplace(next_send_, [this] { is_waiting_to_send_ = false; });
  }
  return true;
}

void Scheduler::list_if_ready(Queue& queue) {
  if (queue.listed || !can_send(queue)) return;
  queue.listed = true;
  ready_.push_back(&queue);
}

void Scheduler::fill_window() {
  while (in_window_ + 1 <= window_ && !(to_send_.empty() && ready_.empty())) {
    if (must_wait_to_send()) return;
    if (!to_send_.empty()) {
      Flight& flight = *to_send_.front();
      to_send_.erase(*std::exchange(flight.waiting, std::nullopt));
      send(flight);
      continue;
    }
    Queue& queue = *ready_.front();
    ready_.pop_front();
    queue.listed = false;
    if (can_send(queue)) start_next(queue);
    list_if_ready(queue);
  }
}

void Scheduler::start_next(Queue& queue) {
  const std::shared_ptr<Batch> batch = queue.batches.front();
  const std::size_t index = queue.next_in_batch++;
  if (queue.next_in_batch == batch->count) {
    queue.batches.pop_front();
    queue.next_in_batch = 0;
  }
  ++queue.in_flight;
  Flight& flight = add_flight(&queue, batch->make(index),
                              [batch, index](const Reply& reply) { batch->handle(index, reply); });
  if (queue.failures_in_a_row >= kFailuresToGiveUp &&
      queue.failed_attribute == flight.request.attribute) {
    finish(flight, {Reply::Outcome::silent});
  } else {
    send(flight);
  }
}

Scheduler::Flight& Scheduler::add_flight(Queue* queue, Request request, Handler handler) {
  const auto added =
      flights_.insert(flights_.end(), {queue, std::move(request), std::move(handler)});
  added->self = added;
  return *added;
}

void Scheduler::send(Flight& flight) {
  // Each try has its own id, because the kernel refuses one that is still outstanding.
  last_transaction_ = next_transaction();
  flight.last_sent = transport_.now();
  next_send_ = flight.last_sent + least_gap_;
  if (flight.tries.empty()) flight.first_sent = flight.last_sent;
  flight.tries.push_back(last_transaction_);
  by_transaction_[last_transaction_] = &flight;
  flight.in_window = true;
  ++in_window_;
  set_timer(flight, patience(), &Scheduler::on_overdue);
  transport_.send(encode(flight.request, last_transaction_), pacing_.timeout);
}

void Scheduler::receive(const Packet& packet) {
  const auto id = transaction_of(packet);
  const auto found = id ? by_transaction_.find(*id) : by_transaction_.end();
  if (found == by_transaction_.end()) return;  // late or repeated
  Flight& flight = *found->second;
  by_transaction_.erase(found);
  const Reply reply = decode(flight.request, packet);
  if (reply || (reply.outcome == Reply::Outcome::refused && !reply.redirects())) {
    if (*id == flight.tries.front()) {
      slowest_reply_ = std::max(slowest_reply_, transport_.now() - flight.first_sent);
    }
    adapt(flight);
    return finish(flight, reply);
  }
  if (*id != flight.tries.back() || flight.waiting) return;
  const auto elsewhere = flight.redirected ? std::nullopt : redirection(flight.request, packet);
  if (reply.redirects() && !elsewhere) return finish(flight, reply);
  leave_window(flight);
  if (elsewhere) {
    flight.redirected = true;
    flight.request.address = *elsewhere;
  } else if (reply.outcome != Reply::Outcome::silent) {
    flight.failure = reply.outcome;
  }
  const bool busy = reply.outcome == Reply::Outcome::busy;
  set_timer(flight,
            busy ? kPauseWhenBusy * (1 << std::min<std::size_t>(flight.tries.size() - 1, 6))
                 : os::Clock::duration::zero(),
            &Scheduler::retry_or_fail);
}

void Scheduler::fire_timers() {
  const auto now = transport_.now();
  while (!timers_.empty() && timers_.begin()->first <= now)
    timers_.extract(timers_.begin()).mapped()();
}

void Scheduler::set_timer(Flight& flight, os::Clock::duration delay,
                          void (Scheduler::*action)(Flight&)) {
  if (flight.timer) timers_.erase(*flight.timer);
  flight.timer = timers_.emplace(transport_.now() + delay, [this, &flight, action] {
    flight.timer.reset();
    (this->*action)(flight);
  });
}

// An overdue request is no longer on the wire, so a dead node does not hold up the others.
// It still counts against its own node, where it may be waiting.
void Scheduler::on_overdue(Flight& flight) {
  leave_window(flight);
  const std::size_t tried = flight.tries.size();
  const os::Clock::duration wait =
      tried > pacing_.retries
          ? pacing_.timeout
          : std::min<os::Clock::duration>(patience() * (1 << std::min<std::size_t>(tried - 1, 10)),
                                          pacing_.timeout);
  set_timer(flight, flight.last_sent + wait - transport_.now(), &Scheduler::retry_or_fail);
}

void Scheduler::leave_window(Flight& flight) {
  if (std::exchange(flight.in_window, false)) --in_window_;
}

void Scheduler::retry_or_fail(Flight& flight) {
  Queue* queue = flight.queue;
  if (queue != nullptr) queue->probation = kProbation;
  if (flight.tries.size() < tries_for(flight)) {
    flight.waiting = to_send_.insert(to_send_.end(), &flight);
    return;
  }
  if (queue != nullptr) {
    if (queue->failed_attribute != flight.request.attribute) queue->failures_in_a_row = 0;
    queue->failed_attribute = flight.request.attribute;
    ++queue->failures_in_a_row;
  }
  finish(flight, {flight.failure});
}

// Only a retry that is answered proves loss: silence may be a dead node, which a narrower window
// would not help. The window halves at most once for the requests that were in flight together.
void Scheduler::adapt(const Flight& flight) {
  if (flight.queue != nullptr) {
    flight.queue->failures_in_a_row = 0;
    if (flight.queue->probation > 0) --flight.queue->probation;
  }
  const double widest = pacing_.window;
  if (flight.tries.size() == (flight.redirected ? 2 : 1)) {
    window_ = std::min(window_ + 1 / window_, widest);
  } else if (flight.tries.front() > backed_off_at_) {
    window_ = std::max(window_ / 2, std::min(kNarrowestWindow, widest));
    backed_off_at_ = last_transaction_;
  }
}

void Scheduler::finish(Flight& flight, const Reply& reply) {
  leave_window(flight);
  if (flight.timer) timers_.erase(*flight.timer);
  if (flight.waiting) to_send_.erase(*flight.waiting);
  for (const TransactionId id : flight.tries) by_transaction_.erase(id);
  if (flight.queue != nullptr) {
    --flight.queue->in_flight;
    list_if_ready(*flight.queue);
  }
  const Handler handler = std::move(flight.handler);
  flights_.erase(flight.self);
  ++progress_.finished;
  handler(reply);
}

unsigned Scheduler::tries_for(const Flight& flight) const {
  const unsigned tries = pacing_.retries + (flight.redirected ? 2 : 1);
  const bool silent = flight.queue != nullptr && flight.queue->failures_in_a_row > 0;
  return silent || flight.request.may_be_ignored ? std::min(tries, kTriesWhenSilent) : tries;
}

os::Clock::duration Scheduler::patience() const {
  if (is_limited()) return pacing_.timeout;
  return std::min<os::Clock::duration>(std::max(kLeastPatience, 4 * slowest_reply_),
                                       pacing_.timeout);
}

}  // namespace ibwarden::mad
