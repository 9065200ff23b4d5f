#include "by_model.hpp"

#include "ibwarden/text/strings.hpp"

namespace ibwarden::sweep {

std::size_t ask_models_that_understand(Survey& survey, const std::vector<PortRef>& ports,
                                       const AskPort& ask) {
  constexpr std::size_t kNodesTried = 3;
  struct Model {
    std::set<NodeId> tried;
    std::vector<PortRef> rest;
    std::size_t ports = 0;
    ModelTally tally;
  };
  std::map<std::pair<std::uint32_t, std::uint16_t>, Model> models;
  for (const PortRef port : ports) {
    const Node& node = survey.fabric().node(port.node);
    Model& model = models[{node.vendor_id, node.device_id}];
    ++model.ports;
    if (model.tried.size() < kNodesTried && model.tried.insert(port.node).second) {
      ask(port, model.tally);
    } else {
      model.rest.push_back(port);
    }
  }
  survey.scheduler.run();
  for (auto& [kind, model] : models) {
    if (!model.tally.understood) continue;
    for (const PortRef port : model.rest) ask(port, model.tally);
  }
  survey.scheduler.run(survey.request.on_progress);
  std::size_t missing = 0;
  for (const auto& [kind, model] : models) missing += model.ports - model.tally.ports_read;
  return missing;
}

void ask_by_model(Survey& survey, const std::vector<PortRef>& ports, std::string_view what,
                  const AskPort& ask) {
  if (const std::size_t missing = ask_models_that_understand(survey, ports, ask); missing != 0) {
    survey.add_not_checked(fmt::format("{} at {}", what, text::counted(missing, "port")),
                           "their devices do not support the query, or did not answer it");
  }
}

void ask_optional(Survey& survey, PortRef port, ModelTally& tally,
                  std::function<mad::Request()> make, Survey::OnAnswer on_answer) {
  survey.ask(port,
             {1,
              [make = std::move(make)](std::size_t) {
                mad::Request request = make();
                request.may_be_ignored = true;
                return request;
              },
              [&tally, on_answer = std::move(on_answer)](std::size_t, const mad::Reply& reply) {
                tally.understood |=
                    reply.outcome != mad::Reply::Outcome::silent && !reply.unsupported();
                if (reply) on_answer(reply.data);
              }});
}

void read_where_offered(Survey& survey, const std::vector<PortRef>& ports, std::string_view what,
                        mad::Request (*make)(PortNumber),
                        const std::function<void(PortRef, mad::Data)>& keep) {
  ask_by_model(survey, ports, what, [&](PortRef port, ModelTally& tally) {
    ask_optional(
        survey, port, tally, [=] { return make(port.port); },
        [&keep, port, &tally](mad::Data data) {
          keep(port, data);
          ++tally.ports_read;
        });
  });
}

}  // namespace ibwarden::sweep
