#include <fcntl.h>

#include <array>
#include <memory>

#include "files/forms.hpp"
#include "ibwarden/os/input.hpp"
#include "ibwarden/os/signals.hpp"
#include "ibwarden/rollout/manager_host.hpp"
#include "ibwarden/text/message_channel.hpp"
#include "ibwarden/text/strings.hpp"
#include "ibwarden/text/units.hpp"

namespace ibwarden::rollout {
namespace {

using namespace std::chrono_literals;
using Heard = text::MessageChannel::Heard;

constexpr std::string_view kFromRollout = "ibwarden-rollout ";
constexpr std::string_view kFromManager = "ibwarden-manager ";
constexpr std::size_t kLongestMessage = 128 * os::kMiB;
constexpr auto kTimeToAnswer = 20s;
constexpr auto kLongestSilence = 1h;  // the agent then ends, since its connection may be broken
constexpr std::array<std::string_view, 8> kVerbs = {"survey",  "read", "list",    "stage",
                                                    "install", "keep", "hang-up", "run"};

void declare_file(text::Fields& fields, FileState& file) {
  fields.required("path", file.path);
  fields.required("bytes", file.bytes, BytesForm{});
}

void declare_process(text::Fields& fields, ManagerProcess& process) {
  fields.required("pid", process.pid);
  fields.required("started", process.started);
  fields.required("opensm_conf", process.opensm_conf);
  fields.required("settings", process.startup.settings, SettingsForm{});
  fields.required("folder", process.startup.folder);
  fields.required("port", process.port);
  fields.required("unit", process.unit);
  fields.required("simulator", process.simulator);
  fields.required("confined", process.confined);
  fields.required("of_ufm", process.of_ufm);
}

void declare_request(text::Fields& fields, HostRequest& request) {
  fields.constant("schema", "ibwarden.rollout/1");
  fields.required("verb", request.verb, text::Names(kVerbs));
  fields.required("files", request.files, text::List(0, text::kAnyNumber, &declare_file));
  fields.required("words", request.words);
  fields.required("process", request.process, &declare_process);
  fields.required("patience_ns", request.patience);
}

void declare_reply(text::Fields& fields, HostReply& reply) {
  fields.required("files", reply.files, text::List(0, text::kAnyNumber, &declare_file));
  fields.required("names", reply.names);
  fields.required("processes", reply.processes, text::List(0, text::kAnyNumber, &declare_process));
  fields.required("status", reply.status);
}

class Session {
 public:
  Session(os::Launcher launcher, std::string host, std::string program)
      : launcher_(std::move(launcher)), host_(std::move(host)), program_(std::move(program)) {}
  Session(const Session&) = delete;
  ~Session() {
    if (agent_) agent_->finish(1s);
  }

  HostReply ask(const HostRequest& request) {
    if (!agent_) connect();
    try {
      return exchange(request);
    } catch (const os::Interrupted&) {
      agent_.reset();  // its answer would be mistaken for the answer to the next request
      throw;
    }
  }

 private:
  void connect() {
    agent_.emplace(launcher_, host_, std::vector<std::string>{program_, "agent", "--rollout"});
    channel_.emplace(os::LineChannel(agent_->output(), agent_->input(), kLongestMessage),
                     text::MessageChannel::Marks{kFromRollout, kFromManager});
  }

  HostReply exchange(const HostRequest& request) {
    const auto deadline = os::Clock::now() + kTimeToAnswer + request.patience;
    channel_->send(text::encode(request, &declare_request), deadline);
    while (os::Clock::now() < deadline) {
      os::throw_if_interrupted();
      const std::optional<Heard> heard = channel_->receive();
      if (heard && heard->kind == Heard::Kind::garbled) lose("its answer was garbled");
      if (heard && heard->problem) {
        throw Error(fmt::format("on {}, {}", host_, heard->problem->cause), heard->problem->remedy);
      }
      if (heard && heard->kind == Heard::Kind::message) {
        return text::decode<HostReply>(heard->message, &declare_reply);
      }
      if (heard) continue;
      if (channel_->lines().ended()) lose("the connection ended");
      agent_->errors();
      os::wait_for_input({agent_->output()}, 100ms);
    }
    lose("it gave no answer for " + text::format_duration(kTimeToAnswer + request.patience));
  }

  [[noreturn]] void lose(std::string why) {
    agent_->finish(500ms);
    const std::string said(text::trim(agent_->errors()));
    if (!said.empty()) why += ", after saying: " + said.substr(said.rfind('\n') + 1);
    agent_.reset();
    throw ContactLost(
        fmt::format("no contact with {}: {}", host_, why),
        fmt::format("check that 'ssh {} {} --version' works without a password and shows the same "
                    "version as here; if ibwarden has another path there, give it with --agent",
                    host_, text::shell_quoted(program_)));
  }

  os::Launcher launcher_;
  std::string host_;
  std::string program_;
  std::optional<os::RemoteProcess> agent_;
  std::optional<text::MessageChannel> channel_;
};

text::Json answer_to(const text::Json& message) {
  try {
    return text::encode(serve(text::decode<HostRequest>(message, &declare_request)),
                        &declare_reply);
  } catch (const Error& error) {
    const Problem& problem = error.problems().front();
    const std::string file = problem.where.file.empty() ? "" : problem.where.file + ": ";
    return text::problem_message(Error(file + problem.cause, problem.remedy));
  }
}

}  // namespace

ManagerHost remote_host(const os::Launcher& launcher, const std::string& host,
                        const std::string& program) {
  os::check_host_name(host);
  return {host, [session = std::make_shared<Session>(launcher, host, program)](
                    const HostRequest& request) { return session->ask(request); }};
}

void serve_rollout() {
  // A reload command must not read the requests.
  const os::Descriptor input(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
  dup2(os::Descriptor(open("/dev/null", O_RDONLY | O_CLOEXEC)).get(), STDIN_FILENO);
  text::MessageChannel channel(os::LineChannel(input.get(), STDOUT_FILENO, kLongestMessage),
                               {kFromManager, kFromRollout});
  while (os::Clock::now() - channel.lines().last_heard() < kLongestSilence) {
    os::throw_if_interrupted();
    const std::optional<Heard> heard = channel.receive();
    if (!heard) {
      if (channel.lines().ended()) return;
      os::wait_for_input({input.get()}, 1s);
    } else if (heard->kind == Heard::Kind::message) {
      const text::Json answer = answer_to(heard->message);
      if (!channel.send(answer, os::Clock::now() + kTimeToAnswer)) return;
    }
  }
}

}  // namespace ibwarden::rollout
