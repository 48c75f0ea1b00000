// Prints the verdict, the first violating step and the blame for each trace in
// a log of agree.py.

#include <algorithm>
#include <fstream>
#include <iostream>
#include <sstream>
#include <string>

template <typename Monitor, typename Event> void replay(const char *Path) {
  std::ifstream Log(Path);
  std::string Row, Current = "0";
  Monitor M;
  int Steps = 0;
  auto Finish = [&] {
    std::cout << static_cast<int>(M.verdict()) << ' ' << Steps << ' '
              << (M.blame() ? M.blame() : "-") << '\n';
    M.reset();
    Steps = 0;
  };
  std::getline(Log, Row);
  while (std::getline(Log, Row)) {
    std::replace(Row.begin(), Row.end(), ',', ' ');
    std::string Key, Name, X, Y;
    int N = 0;
    bool P = false;
    std::istringstream(Row) >> Key >> Name >> X >> Y >> N >> P;
    if (Key != Current)
      Finish();
    Current = Key;
    M.set_p(P);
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
