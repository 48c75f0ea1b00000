// Two client sessions, watched by the monitor that fvs makes of client.fvs.

#include "client.h"
#include <cstdio>

using client::Event;

static void report(const char *What, const client::Monitor &Watcher) {
  static const char *const Names[] = {"holds", "pending", "violated"};
  std::printf("%s: %s\n", What, Names[static_cast<int>(Watcher.verdict())]);
}

int main() {
  client::Monitor Watcher;
  Watcher.step(Event::invoke);
  Watcher.step(Event::credentials_acquired);
  Watcher.step(Event::gss_call);
  report("during the GSS call", Watcher);
  Watcher.gss_complete(true);

  client::Monitor Hasty = Watcher;
  Hasty.step(Event::send_data);
  Hasty.step(Event::handshake_done);
  report("data before the handshake is done", Hasty);

  const Event Rest[] = {Event::handshake_done, Event::send_data, Event::close};
  Watcher.run(Rest, 3);
  report("data after it", Watcher);
}
