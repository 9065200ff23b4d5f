#include "route_reading.hpp"

#include "ibwarden/audit/routes.hpp"
#include "ibwarden/formats/route_dumps.hpp"
#include "ibwarden/sweep/inquiry.hpp"
#include "progress_bar.hpp"

namespace ibwarden::cli {

Options route_dump_options() {
  return {{.names = "--routes-from",
           .value = "FILE",
           .help = "Take the forwarding tables from the output of dump_fts or ibroute, "
                   "opensm-lfts.dump or opensm.fdbs",
           .repeatable = true}};
}

Options route_options() {
  return combined(
      {{{"--routes", "", "Check the routes too: unreachable hosts, loops, credit loops, balance"}},
       route_dump_options()});
}

bool wants_routes(const Arguments& arguments) {
  return arguments.has("--routes") || arguments.has("--routes-from");
}

bool wants_live_routes(const Arguments& arguments) {
  return arguments.has("--routes") && !arguments.has("--routes-from");
}

void add_route_dumps(const Arguments& arguments, Snapshot& snapshot) {
  if (!arguments.has("--routes-from")) return;
  formats::read_route_dumps(arguments.all("--routes-from"), snapshot);
}

void complete_routes(const Arguments& arguments, Snapshot& snapshot) {
  add_route_dumps(arguments, snapshot);
  if (!wants_routes(arguments) || arguments.has("--from")) return;
  audit::LaneQuestions questions = audit::lane_questions(snapshot);
  if (questions.turns.empty()) return;

  sweep::SweepRequest request = with_live_options(arguments, {});
  ProgressBar bar("reading the lanes of a cycle");
  request.on_progress = [&](mad::Progress now) { bar.show(now.finished, now.submitted); };
  sweep::ask_if_possible(*open_transport(arguments), request, std::move(questions.turns),
                         questions.paths, snapshot);
}

}  // namespace ibwarden::cli
