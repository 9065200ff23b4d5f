#include "ibwarden/fleet/campaign.hpp"

#include <algorithm>

#include "ibwarden/os/clock.hpp"
#include "ibwarden/packets/tables.hpp"
#include "ibwarden/text/units.hpp"
#include "idleness.hpp"
#include "reports.hpp"
#include "retests.hpp"
#include "table_reading.hpp"
#include "wording.hpp"

namespace ibwarden::fleet {
namespace {

std::string note_on(const Field& field) {
  const Routing routing = field.order.routing;
  if (field.adaptive_levels != 0)
    return "the switches say that they route this traffic adaptively, so the test cannot choose "
           "which links between switches a flow takes; neither the rate nor the shares of those "
           "links are measured";
  if (routing == Routing::adaptive)
    return "routing is adaptive, so the test cannot choose which links between switches a flow "
           "takes";
  if (routing != Routing::unknown) return "";
  return "the switches' counters cannot be read from here, so the test cannot confirm that flows "
         "follow the forwarding tables; if you know that they do, give --routing static";
}

Record opening_of(const Field& field, const Schedule& schedule) {
  const verify::Experiment& experiment = field.order.experiment;
  Record record = {.setting = {.purpose = field.order.purpose,
                               .started = os::timestamp(),
                               .version = experiment.version,
                               .policy_file = experiment.policy.file,
                               .policy_text = experiment.policy_text,
                               .hosts = field.site.hosts.size(),
                               .adapters = field.map.members().size(),
                               .planned_rounds = static_cast<unsigned>(schedule.rounds()),
                               .is_told_to_adapt = field.is_told_to_adapt,
                               .adaptive_levels = field.adaptive_levels,
                               .notes = schedule.notes},
                   .outlets = field.map.outlets(),
                   .entries = schedule.entries,
                   .ending = {.absentees = field.site.absentees,
                              .blind_spots = field.site.blind_spots,
                              .not_checked = field.site.not_checked}};
  std::ranges::copy(field.site.notes, std::back_inserter(record.setting.notes));
  std::ranges::copy(schedule.blind_spots, std::back_inserter(record.ending.blind_spots));
  std::ranges::copy(schedule.not_checked, std::back_inserter(record.ending.not_checked));
  if (std::ranges::count(record.entries, Standing::unsteerable, &Entry::standing) != 0) {
    record.setting.notes.push_back(note_on(field));
  }
  if (field.detours) packets::assume(record.ending.not_checked, groups_are_assumed());
  const auto is_held_to_less = [&](const rounds::Outlet& outlet) {
    return experiment.link_rate && outlet.bits_per_second > *experiment.link_rate;
  };
  if (std::ranges::any_of(record.outlets, is_held_to_less)) {
    record.ending.not_checked.push_back(
        {"rates above " + text::format_bit_rate(experiment.link_rate.value_or(0)),
         "--link-rate asks for no more, although some links are faster"});
  }
  for (rounds::Outlet& outlet : record.outlets) {
    outlet.bits_per_second =
        std::min(outlet.bits_per_second, experiment.link_rate.value_or(outlet.bits_per_second));
  }
  return record;
}

void describe_rig(const Field& field, const verify::Rig& rig, Record& record) {
  const traffic::PortInfo& port = rig.adapters().at(0).port;
  Setting& setting = record.setting;
  setting.is_simulated = rig.model().has_value();
  setting.medium = setting.is_simulated ? "packet model" : traffic::medium_of(port);
  setting.has_line_rates = !port.software || field.order.experiment.link_rate;
}

void run_schedule(Stage& stage, const Schedule& schedule, bool all_are_present) {
  constexpr unsigned kMostRetestPasses = 4;
  const auto first_pass = [&](Run::Kind kind, const Rounds& planned, const Ports& ports) {
    stage.run(kind, all_are_present ? planned : stage.plan(kind, requests_for(ports)), Pass::first);
  };
  first_pass(Run::Kind::contention, schedule.contention, schedule.to_contend);
  first_pass(Run::Kind::transfer, schedule.transfers, schedule.to_measure);
  find_what_is_slow(stage, schedule.to_measure);
  if (schedule.contention.empty()) return;
  for (unsigned pass = 0; pass < kMostRetestPasses && contend_again(stage); ++pass) {
    find_what_is_slow(stage, {});
  }
}

}  // namespace

struct Campaign::State {
  State(Site site, Order order)
      : field(std::move(site), std::move(order)),
        schedule(schedule_of(field)),
        record(opening_of(field, schedule)) {}

  void note_unwatched(std::size_t count, std::string_view noun) {
    if (count == 0) return;
    record.ending.not_checked.push_back(
        {"other traffic before the run, at " + text::counted(count, noun),
         "their counters could not be read"});
  }

  Field field;
  Schedule schedule;
  Record record;
};

Campaign::Campaign(Site site, Order order)
    : state_(std::make_unique<State>(std::move(site), std::move(order))) {}

Campaign::Campaign(Campaign&&) noexcept = default;
Campaign::~Campaign() = default;

const Site& Campaign::site() const { return state_->field.site; }

Report Campaign::plan() const {
  return report_plan(state_->field, state_->schedule, state_->record);
}

bool Campaign::has_work() const { return state_->schedule.rounds() != 0; }

void Campaign::require_idle_links(const ReadSent& read_sent) {
  if (site().snapshot == nullptr) return;
  const Ports ports = loaded_ports(state_->field, state_->schedule);
  state_->note_unwatched(read_sent ? watch_links(state_->field, ports, read_sent) : ports.size(),
                         "port");
}

void Campaign::require_idle_adapters(verify::Rig& rig) {
  const Roster roster(state_->field, rig);
  state_->note_unwatched(
      watch_adapters(state_->field, loaded_ports(state_->field, state_->schedule), roster),
      "adapter");
}

Record Campaign::run(verify::Rig* rig, const Instruments& instruments) && {
  auto& [field, schedule, record] = *state_;
  if (field.order.purpose == Purpose::proof && field.site.snapshot != nullptr) {
    read_tables(field, record);
  }
  if (rig != nullptr) describe_rig(field, *rig, record);
  if (instruments.writer != nullptr) instruments.writer->begin(record);
  if (rig != nullptr) {
    const auto start = os::Clock::now();
    const Roster roster(field, *rig);
    Stage stage(field, roster, instruments, record);
    const std::vector<bool> absent = roster.absent();
    run_schedule(stage, schedule, std::ranges::count(absent, true) == 0);
    Ending& ending = record.ending;
    ending.model = rig->model();
    ending.seconds = ending.model ? stage.seconds()
                                  : std::chrono::duration<double>(os::Clock::now() - start).count();
    std::ranges::copy(roster.absentees(), std::back_inserter(ending.absentees));
  }
  if (instruments.writer != nullptr) instruments.writer->end(record);
  return std::move(record);
}

}  // namespace ibwarden::fleet
