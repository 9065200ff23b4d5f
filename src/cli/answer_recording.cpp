#include "answer_recording.hpp"

#include "ibwarden/mad/recorder.hpp"
#include "ibwarden/os/files.hpp"

namespace ibwarden::cli {

Options recording_options() {
  return {{"--record-answers", "FILE",
           "Save the devices' raw replies to optional and vendor queries, for hardware-check; keys "
           "are left out"}};
}

Snapshot load_and_record(const Arguments& arguments, const sweep::SweepRequest& request) {
  const auto path = arguments.text("--record-answers");
  if (!path) return load_snapshot(arguments, request);
  if (arguments.has("--from")) {
    throw Error(
        "--record-answers needs the live fabric, because a file does not hold the devices' raw "
        "replies",
        "leave out --from");
  }
  const auto transport = open_transport(arguments);
  Snapshot snapshot;
  os::replace_file(*path, [&](os::Output& out) {
    mad::Recorder recorder(*transport, out);
    snapshot = sweep_through(recorder, arguments, with_live_options(arguments, request));
    recorder.finish();
  });
  return snapshot;
}

}  // namespace ibwarden::cli
