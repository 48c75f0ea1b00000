// Prints the verdict, the first violating step and the blame for each trace in
// a log of agree.py.

#include <algorithm>
#include <cassert>
#include <fstream>
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

template <typename Monitor, typename Event>
void replay(const char *Path, bool OnlyEvents) {
  std::ifstream Log(Path);
  std::string Row, Current = "0";
  Monitor M;
  int Steps = 0;
  std::vector<Event> Events;
  auto Finish = [&] {
    if (Monitor Whole; OnlyEvents) {
      assert(static_cast<int>(Whole.run(Events.data(), Events.size())) ==
             Steps);
      assert(Whole.verdict() == M.verdict());
    }
    Events.clear();
    std::cout << static_cast<int>(M.verdict()) << ' ' << Steps << ' '
              << (M.blame() ? M.blame() : "-") << '\n';
    M.reset();
    Steps = 0;
  };
  std::getline(Log, Row);
  while (std::getline(Log, Row)) {
    std::replace(Row.begin(), Row.end(), ',', ' ');
    std::string Key, Name, X, Y, On;
    int N = 0;
    bool P = false;
    std::istringstream(Row) >> Key >> Name >> X >> Y >> N >> P >> On;
    if (Key != Current)
      Finish();
    Current = Key;
    M.set_p(P);
    for (const char *Each : {"k", "l", "m"})
      M.set_busy(Each, On == Each);
    Events.push_back(Name == "_" ? Event::Other
                                 : static_cast<Event>(Name[0] - 'a'));
    auto Verdict = Name == "c"   ? M.c(X)
                   : Name == "d" ? M.d(X, Y)
                   : Name == "e" ? M.e(N)
                   : Name == "a" ? M.step(Event::a)
                   : Name == "b" ? M.step(Event::b)
                                 : M.step(Event::Other);
    Steps += Verdict != decltype(Verdict)::Violated;
  }
  Finish();
}
