#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "ibwarden/text/strings.hpp"
#include "policy/sections.hpp"

namespace ibwarden::qos {
namespace {

constexpr double kShareRounding = 1e-9;

std::optional<Workload> read_workload(const yaml::Field& field) {
  if (!field) return std::nullopt;
  if (!field.value().is_map()) {
    if (field.word() == "nvme_of" || field.word() == "nvmeof") return Workload{4096, 0.7, 128};
    if (field.word() == "lustre") return Workload{1 << 20, 0.5, 8};
    if (field.word() == "nccl") return Workload{512 << 10, 0, 8};
    return field.reject(
        "nvme-of, lustre, nccl, or a map like {size: 4KiB, reads: 70%, depth: 128}");
  }
  yaml::Section section(field, "a workload");
  Workload workload;
  workload.message_bytes = section["size"].size(1, 1 << 30).value_or(workload.message_bytes);
  workload.read_fraction = section["reads"].percentage().value_or(0);
  workload.depth = section["depth"].number(1, 16'384);
  section.refuse_unknown_keys();
  return workload;
}

bool read_high_priority(const yaml::Field& field) {
  const std::string word = field.word();
  if (field && word != "high" && word != "low" && word != "normal") field.reject("high or low");
  return word == "high";
}

// Reads the classes one by one, and notes what two of them may not have in common.
class ClassListReader {
 public:
  ClassListReader(yaml::Problems& problems, Policy& policy)
      : problems_(problems), policy_(policy) {}

  void read(const yaml::Field& field) {
    if (!field.value().is_map()) {
      field.reject("each class as in '- {name: gpu, sl: 1, share: 60%}'");
      shares_known_ = false;
      return;
    }
    yaml::Section section(field, "a class");
    TrafficClass traffic{.name = section["name"].text().value_or(""), .place = field.place()};
    const auto sl = section["sl"].number(0, kServiceLevels - 1, "sl");
    traffic.sl = ServiceLevel(sl.value_or(0));
    read_service(section, traffic);
    read_options(section, traffic);
    take_per_lane_credits(section, policy_.credits);
    if (!section.refuse_unknown_keys()) shares_known_ = false;
    for (const char* key : {"name", "sl"}) {
      if (!section.lacks(key)) continue;
      problems_.add(traffic.place, fmt::format("this class has no '{}'", key), "give it one");
    }
    if (!traffic.name.empty()) {
      claim(fmt::format("the name '{}'", traffic.slug()), section["name"], traffic);
    }
    if (sl) claim(to_string(traffic.sl), section["sl"], traffic);
    if (traffic.dscp) claim(fmt::format("DSCP {}", *traffic.dscp), section["dscp"], traffic);
    if (traffic.is_default) claim("'default: true'", section["default"], traffic);
    policy_.classes.push_back(std::move(traffic));
  }

  void finish(const FilePlace& place) {
    if (total_ > 1 + kShareRounding) {
      problems_.add(
          overflow_, fmt::format("the shares add up to {:g}%, over 100%", total_ * 100),
          fmt::format("lower the shares by {:g} percentage points in all", total_ * 100 - 100));
    } else if (shares_known_ && policy_.tables.empty()) {
      give_out_the_rest(place);
    }
    double sum = 0;
    for (const TrafficClass& traffic : policy_.classes) sum += traffic.share.value_or(0);
    if (sum > 0 && sum < 1 - kShareRounding) policy_.written_shares = sum;
    for (TrafficClass& traffic : policy_.classes) {
      if (traffic.share) *traffic.share /= policy_.written_shares;
    }
    choose_default();
  }

 private:
  void read_service(yaml::Section& section, TrafficClass& traffic) {
    const std::size_t before = problems_.found.size();
    const yaml::Field share = section["share"];
    traffic.high_priority = read_high_priority(section["priority"]);
    traffic.share = share.percentage();
    if (traffic.share && traffic.high_priority) {
      problems_.add(share.place(), "a high-priority class is served first, so it has no share",
                    "remove 'share' or 'priority'");
      traffic.share.reset();
    } else if (traffic.share == 0.0) {
      share.reject("more than 0%: a lane with no weight sends nothing");
    }
    shares_known_ = shares_known_ && problems_.found.size() == before;
    if (total_ <= 1 + kShareRounding) overflow_ = share.place();
    total_ += traffic.share.value_or(0);
  }

  void read_options(yaml::Section& section, TrafficClass& traffic) const {
    if (const auto lane = section["vl"].number(0, 15, "vl")) {
      traffic.pinned_lane = VirtualLane(*lane);
    }
    if (const auto dscp = section["dscp"].number(0, 63)) traffic.dscp = std::uint8_t(*dscp);
    traffic.is_default = section["default"].flag().value_or(false);
    traffic.max_latency = section["max_latency"].duration();
    traffic.max_latency_p99 = section["max_latency_p99"].duration();
    traffic.workload = read_workload(section["workload"]);
    traffic.rate = section["rate"].bit_rate();
    read_matches(section["match"], policy_, traffic);
  }

  void claim(const std::string& what, const yaml::Field& field, const TrafficClass& traffic) {
    const auto [owner, is_new] =
        owners_.emplace(what, fmt::format("'{}' on line {}", traffic.name, field.place().line));
    if (is_new) return;
    problems_.add(field.place(), fmt::format("{} is repeated: {} has it too", what, owner->second),
                  "only one class can have it, so change one or merge the two");
  }

  void give_out_the_rest(const FilePlace& place) {
    std::vector<TrafficClass*> waiting;
    for (TrafficClass& traffic : policy_.classes) {
      if (!traffic.high_priority && !traffic.share) waiting.push_back(&traffic);
    }
    if (waiting.empty() && total_ == 0) {
      problems_.add(place, "no class has a share, so other traffic has nowhere to go",
                    "add one, such as '- {name: bulk, sl: 0, share: 100%}'");
    }
    for (TrafficClass* traffic : waiting) {
      traffic->share = (1 - total_) / static_cast<double>(waiting.size());
      if (*traffic->share > kShareRounding) continue;
      problems_.add(traffic->place,
                    fmt::format("'{}' has no share, and the others leave none", traffic->name),
                    "give it a share, or 'priority: high'");
    }
  }

  // Unclassified traffic is on SL0 already. Failing that, it does least harm in the smallest class.
  void choose_default() {
    auto& classes = policy_.classes;
    if (classes.empty() || std::ranges::any_of(classes, &TrafficClass::is_default)) return;
    policy_.default_assumed = true;
    std::ranges::min_element(classes, {}, [](const TrafficClass& traffic) {
      return std::tuple(traffic.high_priority, traffic.sl != ServiceLevel{0}, traffic.share);
    })->is_default = true;
  }

  yaml::Problems& problems_;
  Policy& policy_;
  std::map<std::string, std::string> owners_;
  double total_ = 0;
  FilePlace overflow_;
  bool shares_known_ = true;
};

}  // namespace

void read_classes(const yaml::Field& field, Policy& policy) {
  if (!field) return;
  if (!field.value().is_list() || field.value().items.empty()) {
    field.reject("a list of classes, each as in '- {name: gpu, sl: 1, share: 60%}'");
    return;
  }
  ClassListReader reader(field.problems(), policy);
  for (const yaml::Field& item : field.items()) reader.read(item);
  reader.finish(field.key_place());
}

}  // namespace ibwarden::qos
