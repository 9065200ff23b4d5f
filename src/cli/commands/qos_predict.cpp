#include "commands.hpp"
#include "ibwarden/text/units.hpp"
#include "qos_subject.hpp"
#include "reporting.hpp"

namespace ibwarden::cli {
namespace {

int run_qos_predict(const Arguments& arguments) {
  LoadedSubject loaded = load_subject(arguments);
  refuse_other_kind_of_file(loaded.subject.config.options);
  if (const auto given = arguments.text("--link-rate")) {
    const auto rate = text::parse_bit_rate(*given);
    if (!(rate >= 1)) throw arguments.invalid("--link-rate", "a rate like 200Gbit");
    loaded.subject.target.link_rate = *rate;
    loaded.subject.target.rate_assumed = false;
  }
  return print_report(arguments, qos::predict(loaded.subject, arguments.all("--idle")),
                      loaded.snapshot.get());
}

}  // namespace

Command qos_predict_command() {
  return {
      .name = "qos predict",
      .summary = "Show each class's share of a saturated link, and its worst wait",
      .description =
          "Works out the tables that OpenSM would give each type of port, and how each port then "
          "shares its link among packets as large as the MTU. Published descriptions of VL "
          "arbitration differ in their details, and where that matters a figure is shown as a "
          "range. The figures are calculated, not measured.\n\n"
          "'guaranteed' is a class's part of what high-priority traffic leaves, when every other "
          "class is busy. 'all busy' is its part of the whole link when the high-priority classes "
          "also send as fast as they can. 'worst wait' is the longest that a packet at the head of "
          "its lane waits for other lanes, at one port.",
      .examples = {"ibwarden qos predict policies/ai-training-low-table.yaml --idle gpu",
                   "ibwarden qos predict --opensm-conf /etc/opensm/opensm.conf"},
      .options = combined({subject_options(),
                           {{.names = "--idle",
                             .value = "CLASS",
                             .help = "Suppose that this class, or an SL such as SL2, sends nothing",
                             .repeatable = true},
                            {"--link-rate", "RATE",
                             "The link rate for which the waits are calculated, such as 200Gbit"}},
                           report_options()}),
      .run = run_qos_predict};
}

}  // namespace ibwarden::cli
