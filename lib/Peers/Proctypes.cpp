//===- Proctypes.cpp - A composition as Promela processes and channels ----===//
//
// Each member is written as its table, with a label for each of its states and
// a number for each message with its arguments. No process then shares anything
// but channels, which is what SPIN's partial-order reduction needs.
//
//===----------------------------------------------------------------------===//

#include "Machine.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using namespace fvs;
using namespace fvs::peers;

/// SPIN and gcc take minutes for more; SPIN has no more channels.
static constexpr size_t MostOptions = 20000, MostChannels = 255;

/// A prefix and a number keep it apart from keywords and from other names.
static std::string identifier(char Prefix, size_t Number, StringRef Text) {
  std::string Name = Prefix + std::to_string(Number) + '_';
  for (char C : Text.take_front(40))
    if (llvm::isAlnum(C) || Name.back() != '_')
      Name += llvm::isAlnum(C) ? C : '_';
  return StringRef(Name).rtrim('_').str();
}

namespace {

class Writer {
public:
  Writer(Module &M, const Network &N, QueueOptions Queues)
      : Mail(M.Ctx, N.Members),
        All(Ensemble::of(M, N, Mail, Queues.IsPairwise)), Bound(Queues.Bound),
        Sent(All->Wires.Queues.size()), States(N.Members.size()) {}
  Error tabulate(Budget &Limits);
  void print(raw_ostream &OS);

private:
  struct Options {
    bool IsBegun = false;
    /// For each queue that it reads, how many of its messages have been tried.
    SmallVector<size_t, 1> Tried;
    std::string Text;
  };

  std::string queue(unsigned Q) const {
    return identifier('q', Q, Mail.name(All->Wires.Queues[Q].Ends.To));
  }
  std::string message(Letter L) const {
    return identifier('m', L - FirstLetter, Mail.text(L));
  }
  void extend(unsigned Who, StateId S);
  void printProcess(raw_ostream &OS, unsigned Who);

  Post Mail;
  std::unique_ptr<Ensemble> All;
  unsigned Bound;
  std::vector<llvm::SetVector<Letter>> Sent;
  std::vector<std::vector<Options>> States;
  size_t NumOptions = 0;
};

} // namespace

/// Adds the options of one state that are not there yet.
void Writer::extend(unsigned Who, StateId S) {
  Machine &Own = All->Members[Who];
  const Machine::Local &Here = Own.at(S);
  Options &Known = States[Who][S];
  auto Add = [&](const std::string &Step, const std::string &Then) {
    Known.Text += "  :: " + Step + " -> " + Then + "\n";
    ++NumOptions;
  };
  auto GoTo = [](StateId To) { return "goto s" + std::to_string(To); };
  auto AddFault = [&](const std::string &Step) {
    if (!std::exchange(Own.Fault, {}).empty())
      Add(Step, "assert(!ERROR_IN_THE_MODEL); false");
  };
  if (!std::exchange(Known.IsBegun, true)) {
    AddFault("true");
    for (Machine::Arc A : Here.Out) {
      if (A.Queue == NoMember) {
        Add("printf(\"" + (A.On == InternalLabel ? "internal" : message(A.On)) +
                "\\n\")",
            GoTo(A.To));
        continue;
      }
      Sent[A.Queue].insert(A.On);
      Add(All->Wires.Queues[A.Queue].Ends.Capacity
              ? queue(A.Queue) + "!" + message(A.On)
              : "send(" + queue(A.Queue) + ", " + message(A.On) + ")",
          GoTo(A.To));
    }
    Known.Tried.resize(Here.Reads.size());
  }
  for (auto [Q, Tried] : llvm::zip_equal(Here.Reads, Known.Tried))
    while (Tried != Sent[Q].size()) {
      Letter L = Sent[Q][Tried++];
      for (Machine::Arc A : Own.take(S, L))
        Add(queue(Q) + "?" + message(L), GoTo(A.To));
      AddFault(queue(Q) + "?" + message(L));
    }
}

Error Writer::tabulate(Budget &Limits) {
  if (Error E = All->checkFaults())
    return E;
  if (Sent.size() > MostChannels ||
      States.size() + llvm::count_if(All->Wires.Queues,
                                     [](auto &Q) { return Q.Ends.IsLossy; }) >=
          MostChannels ||
      llvm::any_of(All->Members, [](Machine &M) { return M.Starts.empty(); }))
    return limitError("SPIN cannot start its processes and channels");
  for (size_t Before = SIZE_MAX;
       std::exchange(Before, NumOptions) != NumOptions;)
    for (auto [Who, Own] : llvm::enumerate(All->Members))
      for (StateId S = 0; S != Own.size(); ++S) {
        if (NumOptions > MostOptions)
          return limitError("its peers have more than " + Twine(MostOptions) +
                            " steps, once their data is spelt out");
        if (Error E = Limits.check(Own.size(), "a peer's table"))
          return E;
        States[Who].resize(Own.size());
        extend(Who, S);
      }
  return Error::success();
}

void Writer::printProcess(raw_ostream &OS, unsigned Who) {
  Machine &Own = All->Members[Who];
  OS << "\nactive proctype " << identifier('p', Who, Mail.name(Who))
     << "() {\n";
  for (auto [Index, Q] : llvm::enumerate(All->Wires.Queues)) {
    if (Q.Ends.IsLossy)
      continue;
    if (Q.Ends.To == Who)
      OS << "  xr " << queue(Index) << ";\n";
    if (Q.Senders.size() == 1 && Q.Senders[0] == Who)
      OS << "  xs " << queue(Index) << ";\n";
  }
  if (Own.Starts.size() > 1) {
    OS << "  if\n";
    for (StateId S : Own.Starts)
      OS << "  :: goto s" << S << '\n';
    OS << "  fi;\n";
  }
  for (auto [S, Known] : llvm::enumerate(States[Who])) {
    OS << 's' << S << ":\n";
    if (Own.at(S).IsFinal)
      OS << "end_s" << S << ":\n";
    OS << (Known.Text.empty() ? "  false;\n"
                              : "  if\n" + Known.Text + "  fi;\n");
  }
  OS << "}\n";
}

void Writer::print(raw_ostream &OS) {
  OS << R"(/*
 * Written by fvs: one process for each peer. To look for deadlocks, unread
 * messages and errors in the model, with this file as peers.pml:
 *
 *   spin -a peers.pml
 *   gcc -O2 -DSAFETY -DVECTORSZ=65536 -o pan pan.c
 *   ./pan -q -m1000000
 *
 * There are none only if pan prints "errors: 0" and no "Search not completed" or
 * "max search depth too small". A failed `nfull` means that a queue outgrew
 * --queue-bound. With `spin -DBLOCKING -a` its sender waits instead, which says
 * nothing of longer queues.
 */

#ifdef BLOCKING
#define send(q, m) q!m
#else
#define send(q, m) atomic { assert(nfull(q)); q!m }
#endif
#define ERROR_IN_THE_MODEL 1

)";
  for (auto [Index, Q] : llvm::enumerate(All->Wires.Queues)) {
    for (auto [Code, L] : llvm::enumerate(Sent[Index]))
      OS << "#define " << message(L) << ' ' << Code << '\n';
    OS << "chan " << queue(Index) << " = ["
       << (Q.Ends.Capacity ? Q.Ends.Capacity : Bound) << "] of { "
       << (Sent[Index].size() > 256 ? "short" : "byte") << " };\n";
  }
  for (unsigned Who = 0; Who != States.size(); ++Who)
    printProcess(OS, Who);
  for (auto [Index, Q] : llvm::enumerate(All->Wires.Queues)) {
    if (!Q.Ends.IsLossy)
      continue;
    std::string Name = queue(Index);
    OS << "\n/* Turns the queue once round, and drops one message. */\n"
       << "active proctype lose_" << Name
       << "() {\n  short left, m;\nend:\n  do\n";
    for (unsigned Place : llvm::seq(Q.Ends.Capacity ? Q.Ends.Capacity : Bound))
      OS << "  :: d_step {\n       len(" << Name << ") > " << Place
         << "; left = len(" << Name << ");\n       do\n       :: left > 0 -> "
         << Name << "?m; left--; if :: left != " << Place << " -> " << Name
         << "!m :: else fi\n       :: else -> break\n       od;\n       m = 0\n"
            "     }\n";
    OS << "  od\n}\n";
  }
}

Error fvs::writeProctypes(Module &M, const Network &N, QueueOptions Queues,
                          Budget &Limits, raw_ostream &OS) {
  Writer Out(M, N, Queues);
  if (Error E = Out.tabulate(Limits))
    return E;
  Limits.clearProgress();
  Out.print(OS);
  return Error::success();
}
