// The receiving side of QoS 2, with a monitor for each client. It reads lines
// of `client packet id`, answers them, and drops a client that breaks a rule.

#include "qos2.h"
#include <iostream>
#include <map>

int main() {
  std::map<std::string, qos2::Monitor> Sessions;
  std::string Client, Packet;
  for (int Id = 0; std::cin >> Client >> Packet >> Id;) {
    qos2::Monitor &Session = Sessions[Client];
    bool IsPublish = Packet == "PUBLISH";
    if ((IsPublish ? Session.PUBLISH(Id, false) : Session.PUBREL(Id)) ==
        qos2::Verdict::Violated) {
      std::cout << Client << " is dropped: " << Session.blame() << '\n';
      Sessions.erase(Client);
      continue;
    }
    IsPublish ? Session.PUBREC(Id) : Session.PUBCOMP(Id);
    std::cout << Client << (IsPublish ? " PUBREC " : " PUBCOMP ") << Id << '\n';
  }
}
