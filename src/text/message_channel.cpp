#include "ibwarden/text/message_channel.hpp"

namespace ibwarden::text {

bool MessageChannel::say(std::string_view words, os::Clock::time_point deadline) {
  last_said_ = os::Clock::now();
  return lines_.send(std::string(marks_.own).append(words), deadline);
}

bool MessageChannel::send(const Json& message, os::Clock::time_point deadline) {
  return say(to_string(message), deadline);
}

bool MessageChannel::keep_alive(os::Clock::time_point deadline) {
  return os::Clock::now() - last_said_ < kHeartbeat || say("", deadline);
}

std::optional<MessageChannel::Heard> MessageChannel::receive() {
  using enum Heard::Kind;
  const auto line = lines_.receive();
  if (!line) return std::nullopt;
  if (*line == marks_.peer) return Heard{heartbeat, *line};
  if (!line->starts_with(marks_.peer)) return Heard{unmarked, *line};
  try {
    Heard heard = {message, *line, parse_json(line->substr(marks_.peer.size()), {})};
    if (const Json* cause = heard.message.find("error")) {
      heard.problem = Problem{.cause = std::string(cause->as_string()),
                              .remedy = std::string(heard.message.at("remedy").as_string())};
    }
    return heard;
  } catch (const Error&) {
    return Heard{garbled, *line};
  }
}

Json::Object problem_message(const Error& error) {
  const Problem& problem = error.problems().front();
  return {{"error", problem.cause}, {"remedy", problem.remedy}};
}

}  // namespace ibwarden::text
