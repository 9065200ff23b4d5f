#include "files/backups.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <tuple>

#include "files/forms.hpp"
#include "ibwarden/os/clock.hpp"
#include "ibwarden/qos/emit.hpp"
#include "ibwarden/text/strings.hpp"

namespace ibwarden::rollout {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kBackupPrefix = "ibwarden-backup-";
constexpr std::string_view kRecordName = "ibwarden-backup.json";
constexpr std::string_view kRestartLine = "\nrestart";
constexpr std::array<std::string_view, 3> kBackupKinds = {"apply", "rollback", "undone"};

std::string file_name(const std::string& path) { return fs::path(path).filename(); }

void declare_entry(text::Fields& fields, Backup::Entry& entry) {
  fields.required("path", entry.path);
  fields.required("copy", entry.copy);
}

void declare_running(text::Fields& fields, RunningState& running) {
  fields.required("settings", running.settings, SettingsForm{});
  fields.required("tables", running.tables);
}

void declare_backup(text::Fields& fields, Backup& backup) {
  fields.constant("schema", "ibwarden.backup/2");
  fields.required("rollout", backup.rollout);
  fields.required("sequence", backup.sequence);
  fields.required("taken_at", backup.taken_at);
  fields.required("before", backup.kind, text::Names(kBackupKinds));
  fields.required("policy", backup.policy);
  fields.required("managers", backup.managers);
  fields.required("files", backup.files, text::List(2, text::kAnyNumber, &declare_entry));
  fields.required("keys", backup.keys);
  fields.required("running", backup.running, &declare_running);
}

FileState record_of(const Backup& backup) {
  return {std::string(kRecordName), to_string(text::encode(backup, &declare_backup)) + "\n"};
}

std::string start_of_folder(const SiteManager& manager, std::string_view prefix, std::string time) {
  std::erase_if(time, [](char c) { return c == ':' || c == '-'; });
  return fmt::format("{}/{}{}-", manager.folder(), prefix, time);
}

// Each copy keeps its file's name, with a suffix if an earlier copy has that name.
FileSet copies_of(const FileSet& files, std::vector<Backup::Entry>& entries) {
  FileSet copies;
  for (const FileState& file : files) {
    entries.push_back({file.path});
    if (!file.bytes) continue;
    std::string name = file_name(file.path);
    while (std::ranges::count(copies, name, &FileState::path) != 0) name += ".other";
    entries.back().copy = name;
    copies.push_back({name, file.bytes});
  }
  return copies;
}

// Gives "2026-01-31T12:00:00Z" for "ibwarden-backup-20260131T120000Z-a1B2c3".
std::string time_in_name(const std::string& name) {
  std::string time = name.substr(kBackupPrefix.size(), 16);
  if (time.size() != 16) return "";
  return time.insert(13, ":").insert(11, ":").insert(6, "-").insert(4, "-");
}

// The first format holds the files that the rollout was to write, if they existed.
std::optional<Backup> backup_of_copies(const SiteManager& manager, const std::string& folder) {
  const std::string conf = file_name(manager.opensm_conf);
  const auto bytes = manager.host.read(folder + "/" + conf);
  if (!bytes) return std::nullopt;
  const auto named = qos::opensm::parse_options(conf, *bytes).qos_policy_file;
  const std::string policy =
      named.given() && !named.value.empty() ? named.value : "qos-policy.conf";
  Backup backup{.folder = folder,
                .rollout = file_name(folder),
                .taken_at = time_in_name(file_name(folder)),
                .files = {{conf, conf}, {policy}}};
  const std::string policy_copy = file_name(policy) + (file_name(policy) == conf ? ".other" : "");
  for (const std::string& name : manager.host.list(folder)) {
    if (name == policy_copy) backup.files[1].copy = name;
    if (name.ends_with(".env")) backup.files.push_back({name, name});
  }
  return backup;
}

std::optional<Backup> backup_in(const SiteManager& manager, const std::string& folder) {
  const std::string path = fmt::format("{}/{}", folder, kRecordName);
  const auto record = manager.host.read(path);
  if (!record) return backup_of_copies(manager, folder);
  auto backup = text::decode<Backup>(text::parse_json(*record, {path}), &declare_backup);
  backup.folder = folder;
  // Managers on one machine may share a folder.
  if (backup.files.front().path != file_name(manager.opensm_conf)) return std::nullopt;
  return backup;
}

// The first format has no sequence, so only its time places it among the others.
std::vector<Backup> in_order(std::vector<Backup> by_time) {
  unsigned latest = 0;
  for (Backup& backup : by_time) {
    if (!backup.running) backup.sequence = latest;
    latest = std::max(latest, backup.sequence);
  }
  std::ranges::stable_sort(by_time, {}, &Backup::sequence);
  return by_time;
}

FileSet files_in(const SiteManager& manager, const Backup& backup) {
  FileSet files;
  for (const Backup::Entry& entry : backup.files) {
    FileState& file = files.emplace_back(FileState{fs::path(manager.folder()) / entry.path});
    if (!entry.copy) continue;
    const std::string copy = backup.folder + "/" + *entry.copy;
    file.bytes = manager.host.read(copy);
    if (!file.bytes) {
      throw Error({manager.host.shown(copy)}, "this part of the backup is missing",
                  "restore it, or choose another state with --to");
    }
  }
  const Settings started_with = manager.startup().settings;
  if (const auto path = started_with.find("qos_policy_file"); path != started_with.end()) {
    files[1].path = path->second;
  }
  return files;
}

std::string note_of(const SiteManager& manager) {
  const std::string conf = file_name(manager.opensm_conf);
  return fmt::format("{}/.ibwarden-{}unfinished", manager.folder(),
                     conf == "opensm.conf" ? "" : conf + "-");
}

}  // namespace

std::string_view to_string(Backup::Kind kind) { return kBackupKinds.at(number(kind)); }

std::string Backup::name() const { return file_name(folder); }

Backups backups_of(const SiteManager& manager) {
  Backups backups;
  for (const std::string& name : manager.host.list(manager.folder())) {
    if (!name.starts_with(kBackupPrefix)) continue;
    const std::string folder = manager.folder() + "/" + name;
    try {
      if (auto backup = backup_in(manager, folder)) backups.all.push_back(std::move(*backup));
    } catch (const ContactLost&) {
      throw;
    } catch (const Error& error) {
      backups.unreadable.push_back({{manager.host.shown(folder)},
                                    "this backup cannot be read: " + error.problems().front().cause,
                                    "run this as root, move the folder away, or give --to"});
    }
  }
  backups.all = in_order(std::move(backups.all));
  return backups;
}

void save_backup(const SiteManager& manager, const FileSet& files, Backup& backup) {
  const std::vector<Backup> earlier = backups_of(manager).all;
  backup.sequence = earlier.empty() ? 1 : earlier.back().sequence + 1;
  backup.files.clear();
  FileSet copies = copies_of(files, backup.files);
  for (Backup::Entry& entry : backup.files) {
    if (fs::path(entry.path).parent_path() == manager.folder()) entry.path = file_name(entry.path);
  }
  if (backup.rollout.empty()) {
    backup.rollout = fmt::format("{} {} {}", backup.taken_at, manager.name, backup.sequence);
  }
  copies.push_back(record_of(backup));
  backup.folder =
      manager.host.keep(copies, start_of_folder(manager, kBackupPrefix, backup.taken_at));
}

void mark_undone(const SiteManager& manager, Backup backup) {
  backup.kind = Backup::Kind::undone;
  const FileState record = record_of(backup);
  manager.host.install({{backup.folder + "/" + record.path, record.bytes}});
}

FileSet files_at(const SiteManager& manager, const std::vector<Backup>& since) {
  const Backup& state = since.front();
  FileSet files = files_in(manager, state);
  const std::string conf = files.front().bytes.value_or("");
  const auto add = [&](FileState file) {
    if (std::ranges::count(files, file.path, &FileState::path) != 0) return;
    // A backup of the first format lacks the environment files that its rollout left alone.
    const bool is_of_a_class = file.bytes && qos::is_emitted_environment(*file.bytes);
    const bool was_there =
        !state.running && qos::names_class(conf, fs::path(file.path).stem().string());
    if (is_of_a_class && !was_there) file.bytes.reset();
    files.push_back(std::move(file));
  };
  for (const Backup& later : since) {
    if (&later != &state) std::ranges::for_each(files_in(manager, later), add);
  }
  std::ranges::for_each(own_environments(manager), add);
  return files;
}

FileSet own_environments(const SiteManager& manager) {
  FileSet files;
  for (const std::string& name : manager.host.list(manager.folder())) {
    if (!name.ends_with(".env")) continue;
    const std::string path = manager.folder() + "/" + name;
    auto bytes = manager.host.read(path);
    if (bytes && qos::is_emitted_environment(*bytes)) files.push_back({path, std::move(bytes)});
  }
  return files;
}

std::string keep_edited(const SiteManager& manager, const FileSet& files) {
  std::vector<Backup::Entry> entries;
  return manager.host.keep(copies_of(files, entries),
                           start_of_folder(manager, "ibwarden-edited-", os::timestamp()));
}

std::optional<Unfinished> unfinished_rollout(const SiteManager& manager) {
  const auto note = manager.host.read(note_of(manager));
  if (!note) return std::nullopt;
  const bool needs_restart = note->ends_with(kRestartLine);
  return Unfinished{note->substr(0, note->size() - (needs_restart ? kRestartLine.size() : 0)),
                    needs_restart};
}

void note_unfinished(const SiteManager& manager, const std::optional<Unfinished>& note) {
  FileState file{note_of(manager)};
  if (note) file.bytes = note->backup + std::string(note->needs_restart ? kRestartLine : "");
  manager.host.install({file});
}

}  // namespace ibwarden::rollout
