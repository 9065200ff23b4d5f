#include "ibwarden/monitor/server.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <list>
#include <set>
#include <thread>

#include "ibwarden/os/clock.hpp"
#include "socket.hpp"

namespace ibwarden::monitor {
namespace {

// How soon a deadline, or the wish to stop, is noticed.
constexpr std::chrono::milliseconds kTick{50};
// Closing on unread bytes resets a connection, which may cost the client its reply.
constexpr std::chrono::seconds kLinger{1};

}  // namespace

// One request and its reply.
class Client {
 public:
  enum class Phase : std::uint8_t { asking, receiving, leaving, gone };

  Client(os::Descriptor socket, const HttpHandler& handler, const HttpLimits& limits)
      : socket_(std::move(socket)),
        handler_(handler),
        limits_(limits),
        deadline_(os::Clock::now() + limits.to_ask) {}

  Phase phase() const { return phase_; }
  pollfd awaited() const {
    return {socket_.get(), static_cast<short>(phase_ == Phase::receiving ? POLLOUT : POLLIN), 0};
  }
  const std::string* body() const { return reply_.size() > 1 ? reply_[1].get() : nullptr; }

  void advance() {
    if (phase_ != Phase::receiving) read_some();
    if (phase_ == Phase::receiving) send_some();
  }

  void mind_deadline() {
    if (os::Clock::now() < deadline_) return;
    if (phase_ == Phase::asking && !request_.empty()) return refuse("408 Request Timeout");
    phase_ = Phase::gone;
  }

 private:
  void read_some() {
    std::array<char, 4096> bytes{};
    const ssize_t count = recv(socket_.get(), bytes.data(), bytes.size(), 0);
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
    if (count <= 0) phase_ = Phase::gone;
    if (phase_ != Phase::asking) return;
    request_.append(bytes.data(), static_cast<std::size_t>(count));
    // A TLS handshake, say, has no blank line to wait for.
    if (request_[0] < 'A' || request_[0] > 'Z') return refuse("400 Bad Request");
    const std::size_t end = std::min(request_.find("\n\r\n"), request_.find("\n\n"));
    if (std::min(end, request_.size()) > limits_.request_bytes) {
      return refuse("431 Request Header Fields Too Large");
    }
    if (end != std::string::npos) start_reply(answer_request(request_, handler_));
  }

  void refuse(const std::string& status) {
    start_reply(
        {share("HTTP/1.1 " + status + "\r\nConnection: close\r\nContent-Length: 0\r\n\r\n")});
  }

  void start_reply(std::vector<SharedText> reply) {
    reply_ = std::move(reply);
    phase_ = Phase::receiving;
    deadline_ = os::Clock::now() + limits_.to_receive;
  }

  void send_some() {
    for (; piece_ < reply_.size(); ++piece_, sent_ = 0) {
      const std::string_view left = std::string_view(*reply_[piece_]).substr(sent_);
      const ssize_t count = send(socket_.get(), left.data(), left.size(), MSG_NOSIGNAL);
      if (count < 0 && errno != EAGAIN && errno != EINTR) phase_ = Phase::gone;
      if (count < 0) return;
      sent_ += static_cast<std::size_t>(count);
      if (sent_ < reply_[piece_]->size()) return;
    }
    reply_.clear();
    shutdown(socket_.get(), SHUT_WR);
    phase_ = Phase::leaving;
    deadline_ = os::Clock::now() + kLinger;
  }

  os::Descriptor socket_;
  const HttpHandler& handler_;
  const HttpLimits& limits_;
  os::Clock::time_point deadline_;
  Phase phase_ = Phase::asking;
  std::string request_;
  std::vector<SharedText> reply_;
  std::size_t piece_ = 0;
  std::size_t sent_ = 0;
};

class HttpServer::Loop {
 public:
  Loop(const std::string& address, HttpHandler handler, HttpLimits limits)
      : listening(listen_on(address)),
        handler_(std::move(handler)),
        limits_(limits),
        thread_([this](const std::stop_token& stop) {
          while (!stop.stop_requested()) turn();
        }) {}

  const ListeningSocket listening;

 private:
  void turn() {
    std::vector<pollfd> awaited;
    awaited.reserve(clients_.size() + 1);
    for (const Client& client : clients_) awaited.push_back(client.awaited());
    awaited.push_back({listening.socket.get(), POLLIN, 0});
    poll(awaited.data(), awaited.size(), static_cast<int>(kTick.count()));
    auto event = awaited.begin();
    for (Client& client : clients_) {
      if (event++->revents != 0) client.advance();
      client.mind_deadline();
    }
    clients_.remove_if([](const Client& client) { return client.phase() == Client::Phase::gone; });
    release_old_bodies();
    if (event->revents != 0) admit();
  }

  // One a turn, so that each is heard before a crowd behind it can push it out.
  void admit() {
    os::Descriptor socket(
        accept4(listening.socket.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
    const bool out_of_descriptors = !socket && (errno == EMFILE || errno == ENFILE);
    if (out_of_descriptors || (socket && clients_.size() >= limits_.connections)) make_room();
    if (socket) clients_.emplace_back(std::move(socket), handler_, limits_);
  }

  void make_room() {
    if (clients_.empty()) return std::this_thread::sleep_for(kTick);
    const auto idle = std::ranges::find_if(
        clients_, [](const Client& client) { return client.phase() != Client::Phase::receiving; });
    clients_.erase(idle == clients_.end() ? clients_.begin() : idle);
  }

  void release_old_bodies() {
    std::set<const std::string*> newest;
    for (auto client = clients_.end(); client != clients_.begin();) {
      const std::string* body = (--client)->body();
      if (body == nullptr) continue;
      if (newest.size() < limits_.bodies_in_flight) newest.insert(body);
      if (!newest.contains(body)) client = clients_.erase(client);
    }
  }

  HttpHandler handler_;
  HttpLimits limits_;
  std::list<Client> clients_;  // the oldest first
  std::jthread thread_;
};

HttpServer::HttpServer(const std::string& address, HttpHandler handler, HttpLimits limits)
    : loop_(std::make_unique<Loop>(address, std::move(handler), limits)) {}

HttpServer::~HttpServer() = default;

const std::string& HttpServer::address() const { return loop_->listening.address; }

bool HttpServer::on_loopback() const { return loop_->listening.on_loopback; }

}  // namespace ibwarden::monitor
