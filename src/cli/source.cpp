#include "source.hpp"

#include <filesystem>

#include "ibwarden/formats/files.hpp"
#include "ibwarden/os/files.hpp"
#include "ibwarden/text/units.hpp"
#include "progress_bar.hpp"
#include "reporting.hpp"

namespace ibwarden::cli {
namespace {

std::optional<std::uint64_t> common_key(const Arguments& arguments) {
  const auto given = arguments.text("--m_key");
  if (!given) return std::nullopt;
  const auto key = text::parse_unsigned(*given);
  if (!key) throw Error("the M_Key is not a number", "give it in decimal, or as 0x and 16 digits");
  return key;
}

}  // namespace

Options access_options() {
  return {{"-C,--Ca", "DEVICE",
           "The local adapter; by default the first with an active InfiniBand port"},
          {"-P,--Port", "PORT", "The port of the local adapter to use"},
          {"-y,--m_key", "KEY", "The subnet's M_Key"},
          {"--m-key-file", "FILE", "OpenSM's guid2mkey file, if each port has its own M_Key"},
          {"--node-name-map", "FILE", "Names for GUIDs, as lines of: 0xGUID \"name\""}};
}

Options live_options() {
  Options options = access_options();
  options.insert(
      options.begin() + 2,
      {{"-t,--timeout", "MS", "The longest wait for one reply, in milliseconds", "1000"},
       {"--retries", "N", "How many times to repeat an unanswered request", "7"},
       {"--window", "N", "How many requests may wait for a reply at once, up to 64", "64"}});
  return options;
}

Options source_options() {
  return combined(
      {{{"--from", "FILE",
         "Read a snapshot, the output of ibnetdiscover or iblinkinfo, opensm-subnet.lst, or "
         "ibdiagnet2's db_csv or its folder, instead of the fabric; - is standard input"}},
       live_options()});
}

std::unique_ptr<mad::Transport> open_transport(const Arguments& arguments) {
  mad::PortChoice choice{arguments.text("--Ca").value_or("")};
  // As in infiniband-diags, port 0 means any.
  if (const auto port = arguments.number("--Port", 0, kHighestPortNumber).value_or(0)) {
    choice.port = static_cast<PortNumber>(port);
  }
  return mad::open_umad(choice);
}

sweep::SweepRequest with_live_options(const Arguments& arguments, sweep::SweepRequest request) {
  request.pacing.window = *arguments.number("--window", 1, mad::Pacing::kWidestWindow);
  request.pacing.timeout = std::chrono::milliseconds(*arguments.number("--timeout", 1, 600'000));
  request.pacing.retries = *arguments.number("--retries", 0, 100);
  return with_keys(arguments, std::move(request));
}

sweep::SweepRequest with_keys(const Arguments& arguments, sweep::SweepRequest request) {
  if (const auto file = arguments.text("--m-key-file")) request.keys = sweep::read_keys(*file);
  request.keys.common = common_key(arguments).value_or(request.keys.common);
  return request;
}

sweep::KeyRenewal key_renewal(const Arguments& arguments) {
  const auto file = arguments.text("--m-key-file");
  return file ? sweep::follow_keys(*file, common_key(arguments), log) : sweep::KeyRenewal();
}

void apply_names(const Arguments& arguments, Snapshot& snapshot) {
  if (const auto file = arguments.text("--node-name-map")) {
    formats::apply_node_name_map(*file, snapshot.fabric);
  }
}

sweep::Connection connection_over(mad::Transport& transport, const Arguments& arguments) {
  return {transport, with_live_options(arguments, {}),
          [&arguments](Snapshot& snapshot) { apply_names(arguments, snapshot); }};
}

Snapshot sweep_fabric(const Arguments& arguments, sweep::SweepRequest request) {
  request = with_live_options(arguments, std::move(request));
  return sweep_through(*open_transport(arguments), arguments, std::move(request));
}

Snapshot sweep_through(mad::Transport& transport, const Arguments& arguments,
                       sweep::SweepRequest request) {
  ProgressBar bar("reading the fabric");
  request.on_progress = [&](mad::Progress now) { bar.show(now.finished, now.submitted); };
  Snapshot snapshot = sweep::sweep(transport, request);
  apply_names(arguments, snapshot);
  return snapshot;
}

Snapshot load_snapshot(const Arguments& arguments, const sweep::SweepRequest& request) {
  const auto file = arguments.text("--from");
  if (!file) return sweep_fabric(arguments, request);
  Snapshot snapshot = formats::read_snapshot(*file);
  apply_names(arguments, snapshot);
  return snapshot;
}

bool may_replace(const std::string& path, const Snapshot& snapshot, bool format_holds_gaps) {
  if (snapshot.fabric.nodes().empty()) return false;
  std::error_code ignored;
  const bool has_content =
      std::filesystem::is_regular_file(path, ignored) && !std::filesystem::is_empty(path, ignored);
  const bool is_blind = snapshot.origin.was_swept() && snapshot.fabric.nodes().size() == 1;
  if (!has_content || (!is_blind && (format_holds_gaps || snapshot.complete()))) return true;
  log(path +
      " was not replaced, because only a part of the fabric was seen; to save that part, give the "
      "name of a new file");
  return false;
}

void save_snapshot(const std::string& path, const Snapshot& snapshot) {
  if (!may_replace(path, snapshot, true)) return;
  os::replace_file(path, [&](os::Output& out) { formats::write_snapshot(out, snapshot); });
}

}  // namespace ibwarden::cli
