#include "ibwarden/qos/opensm/options.hpp"

#include <algorithm>
#include <cstdlib>

#include "c_reading.hpp"
#include "ibwarden/text/strings.hpp"
#include "option_lines.hpp"
#include "routing.hpp"
#include "tables.hpp"

namespace ibwarden::qos::opensm {
namespace {

// Gives each key the value that its type's parser in OpenSM would leave.
class ValueReader {
 public:
  explicit ValueReader(Options& options) : options_(options) {}

  const std::set<const OptionLine*>& ignored() const { return ignored_; }

  Setting<bool> flag(const std::string& key) {
    const OptionLine* line = options_.find(key);
    if (line == nullptr) return {false, key, {options_.file}};
    const std::string word = text::lower(line->value);
    if (line->value != "TRUE" && word != "false" && word != "0" && word != "no" && word != "off") {
      say(Oddity::not_true, *line,
          fmt::format("{} {} means FALSE: only the exact word TRUE is true", key,
                      cited(line->value)),
          fmt::format("write '{} TRUE'", key));
    }
    return {line->value == "TRUE", key, place(*line)};
  }

  // `bits` is the width of the field that it ends up in.
  Setting<std::uint8_t> byte(const std::string& key, std::uint8_t fallback, unsigned bits = 8) {
    Setting<std::uint8_t> setting{fallback, key, {options_.file}};
    for (const OptionLine& line : options_.lines) {
      if (line.key != key) continue;
      const CNumber found = c_number(line.value);
      if (found.length == 0 || found.length != line.value.size() || found.value > 255) {
        ignored_.insert(&line);
        say(Oddity::ignored_value, line,
            fmt::format("{} {} is not a number from 0 to 255, so OpenSM keeps {}", key,
                        cited(line.value), setting.value),
            "write a decimal number, or a hexadecimal one after 0x");
        continue;
      }
      setting = {static_cast<std::uint8_t>(found.value), key, place(line)};
      note_octal(line, found);
      if (found.value >> bits != 0) {
        say(Oddity::wrapped_value, line,
            fmt::format("a port stores {} in {} bits, so {} becomes {}", key, bits, line.value,
                        found.value % (1U << bits)),
            fmt::format("use a value up to {}", (1U << bits) - 1));
      }
    }
    return setting;
  }

  Setting<std::string> words(const std::string& key, std::string_view fallback,
                             std::string_view if_null) {
    const OptionLine* line = options_.find(key);
    if (line == nullptr) return {std::string(fallback), key, {options_.file}};
    return {line->value == "(null)" ? std::string(if_null) : line->value, key, place(*line)};
  }

  Setting<Enforcement> enforcement() {
    if (const Setting<bool> none = flag("no_partition_enforcement"); none.value) {
      return {Enforcement::off, none.key, none.where};
    }
    const Setting<std::string> word = words("part_enforce", "both", "both");
    for (const auto each :
         {Enforcement::both, Enforcement::in, Enforcement::out, Enforcement::off}) {
      if (word.value == to_string(each)) return {each, word.key, word.where};
    }
    say(Oddity::ignored_value, *options_.find(word.key),
        fmt::format("OpenSM takes part_enforce {} as both", cited(word.value)),
        "write both, in, out or off, in lower case");
    return {Enforcement::both, word.key, word.where};
  }

  // What these keys do not set stays as it is in `tables`.
  TableSet overlaid(TableSet tables, const std::string& prefix) {
    if (const auto written = table(prefix + "sl2vl")) {
      tables.sl_to_vl = parse_sl_to_vl(*written, options_.surprises);
    }
    if (const auto written = table(prefix + "vlarb_high")) {
      tables.high = parse_arbitration(*written, options_.surprises);
    }
    if (const auto written = table(prefix + "vlarb_low")) {
      tables.low = parse_arbitration(*written, options_.surprises);
    }
    if (const auto limit = high_limit(prefix + "high_limit")) tables.high_limit = *limit;
    return tables;
  }

 private:
  std::optional<TableText> table(const std::string& key) const {
    const OptionLine* line = options_.find(key);
    if (line == nullptr || line->value == "(null)") return std::nullopt;
    return TableText{key, place(*line), line->value};
  }

  // Unlike the other numbers, it may be followed by anything, and a word is 0.
  std::optional<Setting<std::uint8_t>> high_limit(const std::string& key) {
    const OptionLine* line = options_.find(key);
    if (line == nullptr) return std::nullopt;
    const auto value = static_cast<std::int32_t>(std::strtol(line->value.c_str(), nullptr, 0));
    if (value < 0 || value > 255) {
      if (value != -1) {
        say(Oddity::ignored_value, *line,
            fmt::format("{} {} is not from 0 to 255, so OpenSM takes it as not set", key,
                        cited(line->value)),
            "use 0 to 254, or 255 for no limit");
      }
      return std::nullopt;
    }
    const CNumber found = c_number(line->value);
    note_octal(*line, found);
    if (found.length == 0 || found.length != line->value.size() || found.value > 255) {
      say(Oddity::wrapped_value, *line,
          fmt::format("OpenSM reads {} {} as {}", key, cited(line->value), value),
          "write a number from 0 to 255, or -1 to leave it unset");
    }
    return Setting<std::uint8_t>{static_cast<std::uint8_t>(value), key, place(*line)};
  }

  void note_octal(const OptionLine& line, const CNumber& found) {
    if (!found.octal) return;
    say(Oddity::octal, line,
        fmt::format("{}: a number with a leading 0 is octal, so {} is {}", line.key,
                    cited(line.value), found.value),
        "remove the leading zeros");
  }

  FilePlace place(const OptionLine& line) const { return {options_.file, line.line}; }

  void say(Oddity kind, const OptionLine& line, std::string message, std::string remedy) {
    note(options_.surprises, {kind, place(line), line.key, std::move(message), std::move(remedy)});
  }

  Options& options_;
  std::set<const OptionLine*> ignored_;
};

// Each SL has its own lane, except SL15; VL0 is alone in the high table, the rest in the low.
TableSet default_tables(const std::string& file) {
  TableSet tables{{{}, "qos_sl2vl", {file}},
                  {{}, "qos_vlarb_high", {file}},
                  {{}, "qos_vlarb_low", {file}},
                  {0, "qos_high_limit", {file}}};
  constexpr std::uint8_t kWeight = 4;
  constexpr std::uint8_t kNone = 0;
  for (std::uint8_t lane = 0; lane < 15; ++lane) {
    tables.sl_to_vl.value.at(lane) = VirtualLane{lane};
    tables.high.value.push_back({VirtualLane{lane}, lane == 0 ? kWeight : kNone});
    tables.low.value.push_back({VirtualLane{lane}, lane == 0 ? kNone : kWeight});
  }
  tables.sl_to_vl.value.back() = VirtualLane{7};
  return tables;
}

}  // namespace

Options parse_options(const std::string& file, std::string_view bytes, const Startup& startup) {
  Options options;
  options.file = file;
  split_option_lines(bytes, options);
  for (const auto& [key, value] : startup.settings) options.lines.push_back({key, value});
  ValueReader read(options);
  options.qos = read.flag("qos");
  const TableSet common = read.overlaid(default_tables(file), "qos_");
  for (const PortKind kind : kPortKinds) {
    options.table_sets.at(number(kind)) = read.overlaid(common, std::string(key_prefix(kind)));
  }
  options.max_op_vls = read.byte("max_op_vls", kAllLanesCode);
  options.max_op_vls_ca = read.byte("max_op_vls_ca", 0);
  options.max_op_vls_sw = read.byte("max_op_vls_sw", 0);
  options.max_op_vls_rtr = read.byte("max_op_vls_rtr", 0);
  options.head_of_queue_lifetime = read.byte("head_of_queue_lifetime", 0x12, 5);
  options.leaf_head_of_queue_lifetime = read.byte("leaf_head_of_queue_lifetime", 0x10, 5);
  options.vl_stall_count = read.byte("vl_stall_count", 7, 3);
  options.leaf_vl_stall_count = read.byte("leaf_vl_stall_count", 7, 3);
  options.packet_life_time = read.byte("packet_life_time", 0x12, 5);
  options.subnet_timeout = read.byte("subnet_timeout", 18, 5);
  options.local_phy_errors_threshold = read.byte("local_phy_errors_threshold", 8, 4);
  options.overrun_errors_threshold = read.byte("overrun_errors_threshold", 8, 4);
  options.sm_sl = read.byte("sm_sl", 0, 4);
  options.nue_max_num_vls = read.byte("nue_max_num_vls", 1);
  options.allow_both_pkeys = read.flag("allow_both_pkeys");
  options.part_enforce = read.enforcement();
  options.use_optimized_slvl = read.flag("use_optimized_slvl");
  options.congestion_control = read.flag("congestion_control");
  options.routing_engine = read.words("routing_engine", "", "");
  options.qos_policy_file =
      read.words("qos_policy_file", default_path("qos-policy.conf", file, startup), "");
  const std::string partitions = default_path("partitions.conf", file, startup);
  options.partition_config_file = read.words("partition_config_file", partitions, partitions);
  options.enhanced_qos_policy_file = read.words("enhanced_qos_policy_file", "", "");
  // UFM's manual spells it without the brackets.
  if (options.enhanced_qos_policy_file.value == "null") options.enhanced_qos_policy_file.value = "";
  if (names_nvidias_engine(options)) options.is_nvidias = true;
  note_repeated_keys(options, read.ignored());
  std::ranges::stable_sort(options.surprises, {}, [](const Surprise& s) { return s.where.line; });
  return options;
}

bool is_installed_path(std::string_view path) {
  return path.starts_with("/etc/") || path.starts_with("/usr/local/etc/") ||
         path.starts_with("/opt/ufm/");
}

std::string default_path(std::string_view name, const std::string& opensm_conf,
                         const Startup& startup) {
  if (!startup.folder.empty()) return fmt::format("{}/{}", startup.folder, name);
  const bool is_rhel = opensm_conf.starts_with(fmt::format("{}/", kRhelFolder));
  return fmt::format("{}/{}", is_rhel ? kRhelFolder : kUsualFolder, name);
}

const OptionLine* Options::find(std::string_view key) const {
  const auto found = std::find_if(lines.rbegin(), lines.rend(),
                                  [&](const OptionLine& line) { return line.key == key; });
  return found == lines.rend() ? nullptr : &*found;
}

std::string_view key_prefix(PortKind kind) {
  constexpr std::array kPrefixes = {"qos_ca_", "qos_swe_", "qos_sw0_", "qos_rtr_"};
  return kPrefixes.at(number(kind));
}

std::string to_string(PortKind kind) {
  constexpr std::array kNames = {"adapter ports", "switch ports", "switch management ports",
                                 "router ports"};
  return kNames.at(number(kind));
}

unsigned data_vls_of_code(unsigned code) { return code >= 5 ? 15 : (1U << code) / 2; }

unsigned code_of_data_vls(unsigned data_vls) {
  unsigned code = 1;
  while (code < 5 && data_vls_of_code(code) < data_vls) ++code;
  return code;
}

}  // namespace ibwarden::qos::opensm
