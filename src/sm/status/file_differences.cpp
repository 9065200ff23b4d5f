#include <algorithm>
#include <filesystem>
#include <set>

#include "checks.hpp"
#include "ibwarden/qos/failover.hpp"
#include "ibwarden/sm/files.hpp"
#include "ibwarden/sm/rules.hpp"
#include "ibwarden/text/strings.hpp"
#include "shared_keys.hpp"

namespace ibwarden::sm {
namespace {

constexpr std::array kTopicWords = {
    "QoS, so a failover would change what each class gets",
    "partitions, so a failover would change which hosts can talk",
    "routing, so a failover would reroute the fabric",
    "keys, so the managers may ignore each other, or lock each other out",
    "LID handling, so a failover may change hosts' addresses",
    "link settings, so a failover would change or retrain links",
    "sweeps, so after a failover a new or failed link may go unnoticed",
    "settings that are not known to disturb the fabric"};

// Each line and its number, without the comments and spacing that OpenSM passes over.
std::vector<std::pair<std::string, std::size_t>> lines_that_count(std::string_view bytes) {
  std::vector<std::pair<std::string, std::size_t>> lines;
  std::size_t line_number = 0;
  for (const std::string_view line : text::split(bytes, '\n')) {
    ++line_number;
    std::string kept;
    for (const char c : text::trim(line.substr(0, line.find('#')))) {
      const bool blank = c == ' ' || c == '\t';
      if (!blank || !kept.ends_with(' ')) kept += blank ? ' ' : c;
    }
    if (!kept.empty()) lines.emplace_back(std::move(kept), line_number);
  }
  return lines;
}

// Two managers' files, side by side.
class FilePair {
 public:
  FilePair(const ManagerFiles& a, const ManagerFiles& b, Report& report)
      : a_(a), b_(b), report_(report) {}

  void compare() {
    for (const SharedKey& key : shared_keys()) {
      if (!key.names_file) {
        compare_key(key);
      } else if (key.key != "qos_policy_file" || both_have_qos()) {
        compare_named_file(key);
      }
    }
    if (both_have_qos()) compare_tables();
    for (const std::string& key : other_keys()) compare_other_key(key);
    add_findings();
  }

  // Against a file that omits it, a key with an unknown default is no error. So two later files are
  // also compared with each other in those keys.
  void compare_keys_omitted_by(const ManagerFiles& first) {
    for (const std::string& key : other_keys()) {
      const bool is_omitted = first.config.options.find(key) == nullptr;
      if (is_omitted && lines_with(key).size() == 2) compare_other_key(key);
    }
    add_findings();
  }

 private:
  struct Differences {
    std::vector<std::string> what;
    Places where;
  };

  void add_findings() {
    for (auto& [topic, found] : differences_) {
      report_
          .add(rules::sm_config_drift, std::move(found.where),
               fmt::format("{} and {} differ in {}: {}", a_.name(), b_.name(),
                           kTopicWords.at(number(topic)), text::join(found.what, "; ")))
          .severity = topic == Topic::other ? Severity::info : Severity::error;
    }
  }

  bool both_have_qos() const { return a_.config.options.qos.value && b_.config.options.qos.value; }

  void note(Topic topic, std::string what, const std::vector<FilePlace>& places) {
    Differences& found = differences_[topic];
    if (std::ranges::count(found.what, what) == 0) found.what.push_back(std::move(what));
    for (const FilePlace& place : places) {
      if (place.line != 0 && std::ranges::count(found.where, Place(place)) == 0) {
        found.where.emplace_back(place);
      }
    }
  }

  std::vector<FilePlace> lines_with(const std::string& key) const {
    std::vector<FilePlace> places;
    for (const ManagerFiles* files : {&a_, &b_}) {
      const auto* line = files->config.options.find(key);
      if (line != nullptr) places.push_back({files->name(), line->line});
    }
    return places;
  }

  void compare_key(const SharedKey& key) {
    const std::string first = value_in(a_.config.options, key);
    const std::string second = value_in(b_.config.options, key);
    if (first == second) return;
    // How often a manager sweeps matters little, as long as it does.
    const bool both_sweep = key.key == "sweep_interval" && first != "0" && second != "0";
    const auto shown = [](const std::string& value) {
      return value.empty() ? "not set" : value.substr(0, 80);
    };
    note(both_sweep ? Topic::other : key.topic,
         is_secret(key.key) ? key.key + " is not the same"
                            : fmt::format("{} is {} in the first and {} in the second", key.key,
                                          shown(first), shown(second)),
         lines_with(key.key));
  }

  // The keys in either file that shared_keys() does not list.
  std::set<std::string> other_keys() const {
    std::set<std::string> keys;
    for (const ManagerFiles* files : {&a_, &b_}) {
      for (const auto& line : files->config.options.lines) keys.insert(line.key);
    }
    for (const SharedKey& key : shared_keys()) keys.erase(key.key);
    return keys;
  }

  // A file that OpenSM wrote has every key, and one written by hand has few. Where the default is
  // not known, a key that only one of the files has is not taken for a disturbance.
  void compare_other_key(const std::string& key) {
    const auto topic = topic_of_other_key(key);
    const bool congestion_control = a_.config.options.congestion_control.value;
    if (!topic || (*topic == Topic::qos && key.starts_with("cc_") && !congestion_control)) return;
    if (lines_with(key).size() == 2) {
      compare_key({key, *topic});
    } else if (*topic != Topic::other) {
      compare_key({key, key.starts_with("cc_") ? *topic : Topic::other});
    }
  }

  void compare_tables() {
    using qos::opensm::spelled;
    const auto differ = [&](const auto& first, const auto& second, const auto& spell) {
      if (spell(first.value) == spell(second.value)) return;
      // A typed key, such as qos_ca_sl2vl, is named as the plain one.
      const std::string_view key = first.key;
      const std::size_t kind = key.find(key.ends_with("sl2vl")        ? "sl2vl"
                                        : key.ends_with("high_limit") ? "high_limit"
                                                                      : "vlarb");
      note(Topic::qos,
           fmt::format("{} is {} in the first and {} in the second", key.substr(kind),
                       spell(first.value), spell(second.value)),
           {first.where, second.where});
    };
    const auto weights = [](ArbitrationTable table) {
      std::erase_if(table, [](const ArbitrationEntry& entry) { return entry.weight == 0; });
      return table.empty() ? std::string("empty") : spelled(table);
    };
    for (const qos::opensm::PortKind kind : qos::opensm::kPortKinds) {
      const auto& first = a_.config.options.tables(kind);
      const auto& second = b_.config.options.tables(kind);
      differ(first.sl_to_vl, second.sl_to_vl, [](const SlToVl& lanes) { return spelled(lanes); });
      differ(first.high, second.high, weights);
      differ(first.low, second.low, weights);
      differ(first.high_limit, second.high_limit, [](unsigned n) { return std::to_string(n); });
    }
  }

  void compare_named_file(const SharedKey& key) {
    const auto first = a_.named.find(key.key);
    const auto second = b_.named.find(key.key);
    const bool has_first = first != a_.named.end();
    const bool has_second = second != b_.named.end();
    if (has_first && has_second) return compare_contents(key, first->second, second->second);
    if (has_first || has_second) {
      const ManagerFiles& lacking = has_first ? b_ : a_;
      const std::string named = value_in(lacking.config.options, key);
      return note(key.topic,
                  fmt::format("{} has no {}{}", lacking.name(), key.key,
                              named.empty() ? "" : fmt::format(" ({} is not here)", named)),
                  lines_with(key.key));
    }
    const std::string first_path = value_in(a_.config.options, key);
    const std::string second_path = value_in(b_.config.options, key);
    if (first_path.empty() != second_path.empty()) return compare_key(key);
    const bool matters =
        first_path != key.usual || second_path != key.usual || key.topic != Topic::routing;
    if (matters && !first_path.empty()) {
      not_compared(key, "neither manager's file is on this machine; if they have such a file");
    }
  }

  void compare_contents(const SharedKey& key, const qos::opensm::File& first,
                        const qos::opensm::File& second) {
    std::error_code ignored;
    if (std::filesystem::equivalent(first.name, second.name, ignored)) {
      return not_compared(
          key, fmt::format("both name the same file on this machine, {}; if each host has its own",
                           first.name));
    }
    const auto ours = lines_that_count(first.bytes);
    const auto theirs = lines_that_count(second.bytes);
    const auto words = [](const auto& line) -> const std::string& { return line.first; };
    const auto [a, b] = std::ranges::mismatch(ours, theirs, {}, words, words);
    if (a != ours.end() || b != theirs.end()) {
      return note(key.topic, fmt::format("{} and {} are not the same", first.name, second.name),
                  {{first.name, a == ours.end() ? 0 : a->second},
                   {second.name, b == theirs.end() ? 0 : b->second}});
    }
    // OpenSM may discard one of two files with the same text, because of its line endings.
    if (is_discarded(a_, key) != is_discarded(b_, key)) {
      const std::string& name = is_discarded(a_, key) ? first.name : second.name;
      note(key.topic, fmt::format("OpenSM discards {}, as 'ibwarden qos lint' explains", name),
           {{name, 1}});
    }
  }

  static bool is_discarded(const ManagerFiles& files, const SharedKey& key) {
    if (key.key == "partition_config_file") return files.config.partitions.rejection.has_value();
    return key.key == "qos_policy_file" && files.config.policy_in_force() == nullptr;
  }

  void not_compared(const SharedKey& key, const std::string& why) {
    NotChecked entry{
        "the managers' " + key.key,
        why + ", put each copy beside its opensm.conf, in one folder for each manager"};
    if (std::ranges::count(report_.not_checked, entry) == 0) {
      report_.not_checked.push_back(std::move(entry));
    }
  }

  const ManagerFiles& a_;
  const ManagerFiles& b_;
  Report& report_;
  std::map<Topic, Differences> differences_;
};

}  // namespace

void check_files(const std::vector<ManagerFiles>& files, Report& report) {
  for (std::size_t i = 1; i < files.size(); ++i) {
    FilePair(files[0], files[i], report).compare();
    for (std::size_t j = 1; j < i; ++j) {
      FilePair(files[j], files[i], report).compare_keys_omitted_by(files[0]);
    }
  }
  check_priorities(files, report);
  std::vector<std::pair<qos::Polling, Places>> pollings;
  for (const ManagerFiles& each : files) {
    const qos::opensm::Options& options = each.config.options;
    qos::check_takeover_hazards(options, [](const FilePlace& place) { return place; }, report);
    const qos::Polling polling = qos::polling_of(options);
    auto same = std::ranges::find(pollings, polling, &std::pair<qos::Polling, Places>::first);
    if (same == pollings.end()) same = pollings.insert(same, {polling, {}});
    const auto* line = options.find("sminfo_polling_timeout");
    same->second.emplace_back(FilePlace{options.file, line != nullptr ? line->line : 0});
  }
  for (auto& [polling, where] : pollings) qos::check_polling(polling, std::move(where), report);
}

}  // namespace ibwarden::sm
