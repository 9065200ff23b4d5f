#include "ibwarden/sweep/connection.hpp"

#include "ibwarden/os/signals.hpp"

namespace ibwarden::sweep {

// Waiting on the transport also takes the replies that came too late out of its queue.
void Connection::rest_until(Instant end) const {
  for (os::throw_if_interrupted(); now() < end; os::throw_if_interrupted()) transport.receive(end);
}

Snapshot Connection::find_managers() const {
  SweepRequest wanted = request;
  wanted.managers = true;
  Snapshot snapshot = sweep(transport, wanted);
  name_nodes(snapshot);
  return snapshot;
}

}  // namespace ibwarden::sweep
